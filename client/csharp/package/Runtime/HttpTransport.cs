#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Net.Http.Headers;
using System.Threading;
using System.Threading.Tasks;

namespace Questd
{
    /// <summary>The default transport, on <see cref="HttpClient"/>.</summary>
    public sealed class HttpTransport : ITransport
    {
        private static readonly Lazy<HttpClient> Shared = new(NewClient);

        private readonly HttpClient? given;

        /// <param name="http">One with your own certificates or proxy. Turn its decompression on.</param>
        public HttpTransport(HttpClient? http = null) => given = http;

        public async Task<TransportResponse> SendAsync(TransportRequest request, CancellationToken cancel)
        {
            using var message = MessageOf(request);
            using var response = await (given ?? Shared.Value).SendAsync(message, cancel).ConfigureAwait(false);
            return ResponseOf(response, await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false));
        }

        public async Task<TransportResponse> StreamAsync(
            TransportRequest request, Action<ArraySegment<byte>> receive, CancellationToken cancel)
        {
            // Mono's older handler allows a client two connections, and two streams would leave none for requests.
            using var own = given == null ? NewClient() : null;
            using var message = MessageOf(request);
            using var response = await (given ?? own!)
                .SendAsync(message, HttpCompletionOption.ResponseHeadersRead, cancel).ConfigureAwait(false);
            // On Mono, a read that has begun ignores its token.
            using var abort = cancel.Register(response.Dispose);
            if (response.StatusCode != HttpStatusCode.OK)
            {
                return ResponseOf(response, await response.Content.ReadAsByteArrayAsync().ConfigureAwait(false));
            }
            using var body = await response.Content.ReadAsStreamAsync().ConfigureAwait(false);
            var buffer = new byte[8192];
            while (await body.ReadAsync(buffer.AsMemory(), cancel).ConfigureAwait(false) is > 0 and var count)
            {
                receive(new ArraySegment<byte>(buffer, 0, count));
            }
            return ResponseOf(response, Array.Empty<byte>());
        }

        public Task DelayAsync(TimeSpan time, CancellationToken cancel) => Task.Delay(time, cancel);

        private static HttpClient NewClient()
        {
            var handler = new HttpClientHandler
            {
                AutomaticDecompression = DecompressionMethods.GZip,
                AllowAutoRedirect = false, // it would turn a POST into a GET
                UseCookies = false,
            };
            return new HttpClient(handler) { Timeout = Timeout.InfiniteTimeSpan };
        }

        private static HttpRequestMessage MessageOf(TransportRequest request)
        {
            var message = new HttpRequestMessage(new HttpMethod(request.Method), request.Url);
            foreach (var (name, value) in request.Headers)
            {
                message.Headers.TryAddWithoutValidation(name, value);
            }
            if (request.Body != null)
            {
                message.Content = new ByteArrayContent(request.Body);
                message.Content.Headers.ContentType = new MediaTypeHeaderValue("application/json");
            }
            return message;
        }

        private static TransportResponse ResponseOf(HttpResponseMessage response, byte[] body)
        {
            var headers = response.Headers.Concat(response.Content.Headers)
                .Select(header => KeyValuePair.Create(header.Key, string.Join(", ", header.Value)));
            return new TransportResponse((int)response.StatusCode, headers, body);
        }
    }
}
