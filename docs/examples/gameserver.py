"""A game's side of questd over HTTP: report battles, claim, and take signed rewards once.

export QUESTD_REWARD_SECRET=a-long-random-secret-of-your-own
questd serve --catalog docs/examples/quests.yaml --reward-url http://127.0.0.1:8090/
python3 docs/examples/gameserver.py
"""

import argparse
import base64
import hmac
import json
import os
import sqlite3
import time
import urllib.error
import urllib.parse
import urllib.request
from email.message import Message
from http.server import BaseHTTPRequestHandler, HTTPServer

MAX_AGE_SECONDS = 300
MAX_BODY_BYTES = 1 << 20

secret = os.environ["QUESTD_REWARD_SECRET"]
ledger = sqlite3.connect(":memory:")
ledger.execute("CREATE TABLE paid (id TEXT PRIMARY KEY, player TEXT, item TEXT, amount INTEGER)")


def verified(headers: Message, body: bytes) -> bool:
    key = base64.b64decode(secret[6:]) if secret.startswith("whsec_") else secret.encode()
    stamp = headers.get("webhook-timestamp", "")
    signed = f"{headers.get('webhook-id', '')}.{stamp}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    offered = headers.get("webhook-signature", "").encode().split()
    return any(hmac.compare_digest(expected, s) for s in offered) and abs(time.time() - int(stamp)) <= MAX_AGE_SECONDS


class Rewards(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(min(int(self.headers.get("Content-Length", "0")), MAX_BODY_BYTES))
        if not verified(self.headers, body):
            self.send_error(401, "wrong signature")
            return
        # A grant may come again. Its id, as the key, pays it once.
        with ledger:
            ledger.executemany("INSERT OR IGNORE INTO paid VALUES (:id, :player, :item, :amount)", json.loads(body)["grants"])
        self.send_response(204)
        self.end_headers()


def call(url: str, body: bytes | None = None, key: str = "") -> bytes:
    """Send again after busy and unavailable, which event ids and the idempotency key make safe."""
    request = urllib.request.Request(url, body, {"Idempotency-Key": key} if key else {})
    for wait in (0.1, 0.5, 2, 5):
        try:
            with urllib.request.urlopen(request, timeout=10) as answer:
                return bytes(answer.read())
        except urllib.error.HTTPError as refusal:
            if refusal.code not in (429, 503):
                raise SystemExit(json.load(refusal)["detail"]) from refusal
            time.sleep(wait)
    raise SystemExit("questd stays busy or unavailable")


def play(questd: str, player: str) -> bool:
    """Return whether a reward is on its way."""
    for match, result in enumerate(["win", "loss", "win", "win"]):
        battle = {"id": f"match-{match}", "player": player, "attr": "battle", "tags": {"result": result}}
        call(f"{questd}/v1/events", json.dumps(battle).encode())
    own = f"{questd}/v1/players/{urllib.parse.quote(player, safe='')}"
    for quest in json.loads(call(f"{own}/quests"))["quests"]:
        for task in quest["tasks"]:
            print(f"{task['name']}: {task['progress']}/{task['target']}, {task['state']}")
    return bool(json.loads(call(f"{own}/claim-all", b"", key=os.urandom(16).hex()))["grants"])


def gold(player: str) -> int:
    return int(ledger.execute("SELECT total(amount) FROM paid WHERE player = ? AND item = 'gold'", [player]).fetchone()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questd", default="http://127.0.0.1:7480")
    parser.add_argument("--port", type=int, default=8090, help="where rewards arrive")
    parser.add_argument("--player", default="bob")
    args = parser.parse_args()
    with HTTPServer(("127.0.0.1", args.port), Rewards) as server:
        owed = play(args.questd, args.player)
        while owed and not gold(args.player):
            server.handle_request()
    print(f"{args.player} got {gold(args.player)} gold")


if __name__ == "__main__":
    main()
