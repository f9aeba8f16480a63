#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

namespace Questd
{
    /// <summary>What a <see cref="JsonValue"/> holds.</summary>
    public enum JsonKind { Null, Boolean, Number, Text, List, Map }

    /// <summary>
    /// An immutable JSON value: a catalog's <c>meta</c>, a tag, or a profile's field. A number keeps its digits.
    /// Each <c>As</c> method gives null for null, and throws <see cref="FormatException"/> for another kind.
    /// </summary>
    public sealed class JsonValue : IEquatable<JsonValue>
    {
        private static readonly Dictionary<string, JsonValue> NoFields = new();

        private readonly string text;

        internal JsonValue(JsonKind kind, string text = "")
        {
            Kind = kind;
            this.text = text;
        }

        internal JsonValue(IEnumerable<JsonValue> items) : this(JsonKind.List) => Items = items.ToArray();

        internal JsonValue(Dictionary<string, JsonValue> fields) : this(JsonKind.Map) => Fields = fields;

        /// <summary>JSON's <c>null</c>, which also stands for a field that is absent.</summary>
        public static JsonValue Null { get; } = new(JsonKind.Null, "null");

        public JsonKind Kind { get; }

        /// <summary>The items of a list; empty for any other kind.</summary>
        public IReadOnlyList<JsonValue> Items { get; } = Array.Empty<JsonValue>();

        /// <summary>The fields of a map; empty for any other kind.</summary>
        public IReadOnlyDictionary<string, JsonValue> Fields { get; } = NoFields;

        /// <summary>A field, or <see cref="Null"/> if there is none.</summary>
        public JsonValue this[string name] => Fields.TryGetValue(name, out var value) ? value : Null;

        public static implicit operator JsonValue(string? value) => value == null ? Null : new(JsonKind.Text, value);

        public static implicit operator JsonValue(bool value) => new(JsonKind.Boolean, value ? "true" : "false");

        public static implicit operator JsonValue(long value) =>
            new(JsonKind.Number, value.ToString(CultureInfo.InvariantCulture));

        // Without this, a ulong would be rounded on its way through double. C# then needs those for 32 bits too.
        public static implicit operator JsonValue(ulong value) => checked((long)value);

        public static implicit operator JsonValue(int value) => (long)value;

        public static implicit operator JsonValue(uint value) => (long)value;

        public static implicit operator JsonValue(double value) => double.IsFinite(value)
            ? new(JsonKind.Number, value.ToString("R", CultureInfo.InvariantCulture))
            : throw new ArgumentOutOfRangeException(nameof(value), value, "JSON has only finite numbers.");

        /// <exception cref="FormatException">The text is not JSON.</exception>
        public static JsonValue Parse(string json) => JsonParser.Parse(json);

        public string? AsString() => TextOf(JsonKind.Text);

        public bool? AsBool() => TextOf(JsonKind.Boolean) is { } word ? word == "true" : null;

        public double? AsDouble() =>
            TextOf(JsonKind.Number) is { } digits ? double.Parse(digits, CultureInfo.InvariantCulture) : null;

        /// <summary>An exact int64. A fraction or a larger number throws, and is never rounded.</summary>
        public long? AsLong()
        {
            if (TextOf(JsonKind.Number) is not { } digits)
            {
                return null;
            }
            return long.TryParse(digits, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out var number)
                ? number
                : throw new FormatException($"{digits} is not an int64.");
        }

        /// <summary>Compares the content. The order of a map's fields does not matter.</summary>
        public bool Equals(JsonValue? other)
        {
            if (ReferenceEquals(this, other))
            {
                return true;
            }
            if (other == null || Kind != other.Kind || text != other.text || Fields.Count != other.Fields.Count)
            {
                return false;
            }
            return Kind switch
            {
                JsonKind.List => Items.SequenceEqual(other.Items),
                JsonKind.Map => Fields.All(f => other.Fields.TryGetValue(f.Key, out var same) && same.Equals(f.Value)),
                _ => true,
            };
        }

        public override bool Equals(object? obj) => Equals(obj as JsonValue);

        public override int GetHashCode() => HashCode.Combine(Kind, text, Items.Count, Fields.Count);

        /// <summary>The value as JSON.</summary>
        public override string ToString() => Write(new StringBuilder()).ToString();

        /// <summary>A map of the fields that are set.</summary>
        internal static JsonValue Map(params (string Name, JsonValue? Value)[] fields) =>
            new(fields.Where(f => f.Value is { Kind: not JsonKind.Null }).ToDictionary(f => f.Name, f => f.Value!));

        internal static JsonValue Map(IEnumerable<KeyValuePair<string, JsonValue?>> fields) =>
            new(fields.ToDictionary(field => field.Key, field => field.Value ?? Null));

        internal DateTimeOffset? AsTime() =>
            AsString() is { } time ? DateTimeOffset.Parse(time, CultureInfo.InvariantCulture) : null;

        internal uint? AsId() => checked((uint?)AsLong());

        internal T[] AsList<T>(Func<JsonValue, T> read) =>
            Items.Count == 0 ? Array.Empty<T>() : Items.Select(read).ToArray();

        internal uint[] AsIds() => AsList(id => id.AsId() ?? 0);

        internal string[] AsStrings() => AsList(item => item.AsString() ?? "");

        private string? TextOf(JsonKind kind)
        {
            if (Kind == JsonKind.Null)
            {
                return null;
            }
            return Kind == kind ? text : throw new FormatException($"The value is {Kind}, not {kind}.");
        }

        private StringBuilder Write(StringBuilder json)
        {
            var separator = "";
            switch (Kind)
            {
                case JsonKind.Text:
                    return Quote(json, text);
                case JsonKind.List:
                    json.Append('[');
                    foreach (var item in Items)
                    {
                        item.Write(json.Append(separator));
                        separator = ",";
                    }
                    return json.Append(']');
                case JsonKind.Map:
                    json.Append('{');
                    foreach (var (name, value) in Fields)
                    {
                        Quote(json.Append(separator), name).Append(':');
                        value.Write(json);
                        separator = ",";
                    }
                    return json.Append('}');
                default:
                    return json.Append(text);
            }
        }

        private static StringBuilder Quote(StringBuilder json, string text)
        {
            json.Append('"');
            foreach (var c in text)
            {
                if (c is < ' ' or '"' or '\\')
                {
                    json.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
                }
                else
                {
                    json.Append(c);
                }
            }
            return json.Append('"');
        }
    }
}
