#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;

namespace Questd
{
    /// <summary>One change of one attribute of one player. What is null is not sent.</summary>
    public sealed class GameEvent
    {
        public GameEvent(string player, string attr)
        {
            Player = player;
            Attr = attr;
        }

        public string Player { get; }

        public string Attr { get; }

        /// <summary>Makes the event count once across your own repeats. The client's retries need none.</summary>
        public string? Id { get; set; }

        /// <summary>The change: by default 1, or 0 beside a <see cref="Value"/>.</summary>
        public long? Delta { get; set; }

        /// <summary>The attribute's new value.</summary>
        public long? Value { get; set; }

        /// <summary>When it happened. The default is when the server takes it.</summary>
        public DateTimeOffset? Time { get; set; }

        /// <summary>Texts, numbers and booleans for a condition's <c>where</c>.</summary>
        public Dictionary<string, JsonValue?> Tags { get; } = new();

        internal JsonValue ToJson() => JsonValue.Map(
            ("id", Id),
            ("player", Player),
            ("attr", Attr),
            ("delta", Delta),
            ("value", Value),
            ("time", Time?.UtcDateTime.ToString("O", CultureInfo.InvariantCulture)),
            ("tags", Tags.Count == 0 ? null : JsonValue.Map(Tags.Select(tag => (tag.Key, tag.Value)).ToArray())));
    }
}
