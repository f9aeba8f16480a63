#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Questd
{
    /// <summary>A request, encoded once so that every try sends the same. What is null is left out.</summary>
    internal sealed class Call
    {
        // Strict, since a replacement character would turn broken text into another player's id.
        private static readonly UTF8Encoding Utf8 = new(false, throwOnInvalidBytes: true);

        private readonly string method;
        private readonly Dictionary<string, string> headers = new();
        private string target;

        public Call(string method, string path, JsonValue? body = null)
        {
            this.method = method;
            target = path;
            Body = body == null ? null : Utf8.GetBytes(body.ToString());
        }

        public byte[]? Body { get; }

        public string? Key { get; private set; }

        public static string PathOf(string player) => "/v1/players/" + Segment(player);

        public static string Segment(string name)
        {
            // System.Uri and browsers resolve dots even if they are escaped.
            if (name is null or "" or "." or "..")
            {
                throw new ArgumentException($"\"{name}\" cannot be part of a URL's path.");
            }
            _ = Utf8.GetByteCount(name); // throws for broken text
            return Uri.EscapeDataString(name);
        }

        public static bool FitsHeader(string? text) =>
            !string.IsNullOrWhiteSpace(text) && text.All(c => c is >= ' ' and <= '~');

        public Call Query(string name, string? value)
        {
            if (value != null)
            {
                target += (target.Contains('?') ? "&" : "?") + name + "=" + Uri.EscapeDataString(value);
            }
            return this;
        }

        public Call Header(string name, string? value)
        {
            if (value != null)
            {
                headers[name] = value;
            }
            return this;
        }

        /// <summary>Makes the request take effect once, under the caller's key or a new one.</summary>
        public Call Once(string? key)
        {
            if (key != null && !FitsHeader(key))
            {
                throw new ArgumentException("An idempotency key must be printable ASCII, and not blank.");
            }
            Key = key ?? Guid.NewGuid().ToString("N");
            return Header("Idempotency-Key", Key);
        }

        public TransportRequest ToRequest(string server, string? token)
        {
            var all = new Dictionary<string, string>(headers);
            if (token != null)
            {
                all["Authorization"] = "Bearer " + token;
            }
            return new TransportRequest(method, server + target, all, Body);
        }
    }
}
