#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Questd
{
    /// <summary>
    /// What the game's server does, with a token that must never ship in the game. It is safe on any thread. Each call
    /// is tried again until <see cref="ClientOptions.GiveUpAfter"/>, and fails with <see cref="QuestdException"/>.
    /// </summary>
    public sealed class ServerClient
    {
        private const int MaxBatchBytes = 16 << 20;

        private readonly Connection connection;

        public ServerClient(string url, ClientOptions? options = null) => connection = new Connection(url, options);

        /// <summary>
        /// Sends a batch in one request, and returns once it is stored. Each event counts once, however many tries
        /// that takes. A bad event harms no other, and is listed in <see cref="SendResult.Rejected"/>.
        /// </summary>
        public async Task<SendResult> SendAsync(
            IEnumerable<GameEvent> events, bool returnChanges = false, string? idempotencyKey = null,
            CancellationToken cancel = default)
        {
            var batch = events.ToArray();
            var call = new Call("POST", "/v1/events", new JsonValue(batch.Select(one => one.ToJson())));
            // The server would hang up in the middle, which looks like a reason to try again.
            if (call.Body!.Length > MaxBatchBytes)
            {
                throw new QuestdException(
                    ErrorCode.LimitExceeded, $"The batch has {call.Body.Length} bytes; the limit is {MaxBatchBytes}.");
            }
            // The server makes the missing ids from the key.
            if (idempotencyKey != null || batch.Any(one => string.IsNullOrEmpty(one.Id)))
            {
                call.Once(idempotencyKey);
            }
            call.Query("return", returnChanges ? "changes" : null);
            return await connection.SendAsync(call, json => new SendResult(json), cancel);
        }

        /// <summary>Makes a token for one player's game. It lasts 15 minutes by default, and a day at most.</summary>
        public Task<PlayerToken> CreatePlayerTokenAsync(
            string player, TimeSpan? lifetime = null, CancellationToken cancel = default)
        {
            var body = JsonValue.Map(("ttl_seconds", (long?)lifetime?.TotalSeconds));
            var call = new Call("POST", Call.PathOf(player) + "/token", body);
            return connection.SendAsync(call, json => new PlayerToken(json), cancel);
        }

        /// <summary>A player's grants that have not been acknowledged.</summary>
        public Task<IReadOnlyList<Grant>> GetGrantsAsync(string player, CancellationToken cancel = default) =>
            connection.SendAsync(new Call("GET", Call.PathOf(player) + "/grants"), Grant.ListIn, cancel);

        /// <summary>Says that these grants have been paid. A repeat is harmless.</summary>
        public Task AckGrantsAsync(string player, IEnumerable<string> ids, CancellationToken cancel = default)
        {
            var body = JsonValue.Map(("ids", new JsonValue(ids.Select(id => (JsonValue)id))));
            var call = new Call("POST", Call.PathOf(player) + "/grants/ack", body);
            return connection.SendAsync(call, json => json, cancel);
        }

        /// <summary>Sets these fields of a profile, removes those that are null, and returns all of it.</summary>
        public Task<JsonValue> PatchProfileAsync(
            string player, IReadOnlyDictionary<string, JsonValue?> fields, CancellationToken cancel = default)
        {
            var call = new Call("PATCH", Call.PathOf(player) + "/profile", JsonValue.Map(fields));
            return connection.SendAsync(call, json => json, cancel);
        }
    }

    /// <summary>Lets a game call questd as one player.</summary>
    public sealed class PlayerToken
    {
        internal PlayerToken(JsonValue json)
        {
            Token = json["token"].AsString() ?? throw new FormatException("It has no token.");
            ExpiresAt = json["expires_at"].AsTime() ?? default;
        }

        public string Token { get; }

        public DateTimeOffset ExpiresAt { get; }
    }
}
