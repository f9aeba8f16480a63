#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Security.Cryptography;
using System.Text;

namespace Questd
{
    /// <summary>Checks what questd posts to the reward, message and progress URLs.</summary>
    public sealed class WebhookVerifier
    {
        private const string KeyPrefix = "whsec_";
        private const int ToleranceSeconds = 300;

        private readonly byte[][] keys;

        /// <param name="secrets">As given to <c>--reward-secret</c>. A signature by any of them passes.</param>
        public WebhookVerifier(params string[] secrets)
        {
            keys = secrets.SelectMany(KeysIn).ToArray();
            // Anyone could sign with an empty key, as from a variable that is not set.
            if (keys.Length == 0 || keys.Any(key => key.Length == 0))
            {
                throw new ArgumentException("A secret is missing or empty.", nameof(secrets));
            }
        }

        /// <summary>Returns the content of a request that questd signed within five minutes of now.</summary>
        /// <param name="header">Gives the request's header of a name, or null.</param>
        /// <param name="body">The bytes as they came.</param>
        /// <param name="now">The default is this machine's clock.</param>
        /// <exception cref="QuestdException"><see cref="ErrorCode.Unauthorized"/> for any other request.</exception>
        public Delivery Verify(Func<string, string?> header, byte[] body, DateTimeOffset? now = null)
        {
            var stamp = header("webhook-timestamp");
            if (!long.TryParse(stamp, NumberStyles.None, CultureInfo.InvariantCulture, out var seconds))
            {
                throw Refusal("The header webhook-timestamp is missing or not a number.");
            }
            var signed = Encoding.UTF8.GetBytes($"{header("webhook-id")}.{stamp}.").Concat(body).ToArray();
            var offered = (header("webhook-signature") ?? "").Split(' ').Select(Encoding.UTF8.GetBytes);
            var expected = keys.Select(key => Sign(key, signed)).ToArray();
            if (!offered.Any(one => expected.Any(right => CryptographicOperations.FixedTimeEquals(one, right))))
            {
                throw Refusal("The signature is wrong.");
            }
            if (Math.Abs(seconds - (now ?? DateTimeOffset.UtcNow).ToUnixTimeSeconds()) > ToleranceSeconds)
            {
                throw Refusal($"It was signed over {ToleranceSeconds} s from now: a replay, or a clock is wrong.");
            }
            return new Delivery(JsonValue.Parse(Encoding.UTF8.GetString(body)));
        }

        private static IEnumerable<byte[]> KeysIn(string? secret)
        {
            if (secret == null || !secret.StartsWith(KeyPrefix, StringComparison.Ordinal))
            {
                return new[] { Encoding.UTF8.GetBytes(secret ?? "") };
            }
            try
            {
                return secret[KeyPrefix.Length..].Split(" " + KeyPrefix).Select(Convert.FromBase64String).ToArray();
            }
            catch (FormatException error)
            {
                throw new ArgumentException("The secret starts with whsec_, but what follows is not base64.", error);
            }
        }

        private static byte[] Sign(byte[] key, byte[] content)
        {
            using var hmac = new HMACSHA256(key);
            return Encoding.UTF8.GetBytes("v1," + Convert.ToBase64String(hmac.ComputeHash(content)));
        }

        private static QuestdException Refusal(string why) => new(ErrorCode.Unauthorized, why);
    }

    /// <summary>A webhook's content. One of its lists is filled, by the URL that it came to.</summary>
    public sealed class Delivery
    {
        internal Delivery(JsonValue json)
        {
            Grants = Grant.ListIn(json);
            Messages = json["messages"].AsList(item => new Message(item));
            Notices = json["notices"].AsList(item => new Notice(item));
        }

        public IReadOnlyList<Grant> Grants { get; }

        public IReadOnlyList<Message> Messages { get; }

        public IReadOnlyList<Notice> Notices { get; }
    }
}
