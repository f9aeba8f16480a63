#nullable enable
using System;
using System.Collections.Generic;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Questd
{
    /// <summary>
    /// All that the client needs of its platform: it starts no thread or timer of its own. Throw anything for a
    /// failure of the network. The client does the timeouts and the retries.
    /// </summary>
    public interface ITransport
    {
        /// <summary>Sends a request once, and returns the whole answer, decompressed, whatever its status.</summary>
        Task<TransportResponse> SendAsync(TransportRequest request, CancellationToken cancel);

        /// <summary>
        /// The same, but the body of a 200 goes to <paramref name="receive"/> as it arrives, until it ends.
        /// Pieces may be cut anywhere, and their buffer may be used again.
        /// </summary>
        Task<TransportResponse> StreamAsync(
            TransportRequest request, Action<ArraySegment<byte>> receive, CancellationToken cancel);

        /// <summary>Waits, as <see cref="Task.Delay(TimeSpan, CancellationToken)"/> does.</summary>
        Task DelayAsync(TimeSpan time, CancellationToken cancel);
    }

    /// <summary>One HTTP request.</summary>
    public sealed class TransportRequest
    {
        internal TransportRequest(string method, string url, Dictionary<string, string> headers, byte[]? body)
        {
            Method = method;
            Url = url;
            Headers = headers;
            Body = body;
        }

        public string Method { get; }

        /// <summary>The whole URL, already escaped.</summary>
        public string Url { get; }

        public IReadOnlyDictionary<string, string> Headers { get; }

        /// <summary>JSON in UTF-8, or null.</summary>
        public byte[]? Body { get; }
    }

    /// <summary>One HTTP answer.</summary>
    public sealed class TransportResponse
    {
        private readonly Dictionary<string, string> headers = new(StringComparer.OrdinalIgnoreCase);

        public TransportResponse(int status, IEnumerable<KeyValuePair<string, string>> headers, byte[] body)
        {
            Status = status;
            Body = body;
            foreach (var (name, value) in headers)
            {
                this.headers[name] = value;
            }
        }

        public int Status { get; }

        public byte[] Body { get; }

        public string? Header(string name) => headers.TryGetValue(name, out var value) ? value : null;

        internal JsonValue ReadJson() => JsonValue.Parse(Encoding.UTF8.GetString(Body));
    }
}
