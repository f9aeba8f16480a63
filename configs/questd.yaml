# A sample server config:  questd serve --config configs/questd.yaml
# Each key is a flag's name. A flag beats its QUESTD_* variable, which beats this file.
# Paths are taken from the working directory. docs/reference/commands.md lists every key.

catalog: configs/catalog
http: 127.0.0.1:7480        # also where send, publish and the other commands find the server
tcp: 127.0.0.1:7481

# Players live in the embedded store under `data` (by default ./questd-data), unless `redis` is set.
# data: /var/lib/questd
# redis: redis://127.0.0.1:6379/0

# Without a reward URL, the game polls for grants and acknowledges them.
# Prefer QUESTD_REWARD_SECRET to writing the signing secret here.
# reward-url: http://127.0.0.1:8080/grants
# progress-url: http://127.0.0.1:8080/progress
# message-url: http://127.0.0.1:8080/messages

# The data services that an attribute's `source` may name.
# sources:
#   profile-service: {url: "http://127.0.0.1:8081/values", timeout: 500ms, pool: 16}

drain-timeout: 30s
log-level: info
