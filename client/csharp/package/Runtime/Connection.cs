#nullable enable
using System;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;

namespace Questd
{
    /// <summary>Adds tokens, timeouts and retries to a transport.</summary>
    /// <remarks>
    /// Nothing above the transport uses ConfigureAwait(false), Task.Run or a timer. So the game's code is called on
    /// the game's thread, and WebGL, which has no other, can run it.
    /// </remarks>
    internal sealed class Connection
    {
        private static readonly Random Dice = new();

        private readonly string server;
        private readonly ClientOptions options;
        private readonly object gate = new();
        private Task<string?>? token; // shared, so that requests which are refused together fetch one new token

        public Connection(string url, ClientOptions? options)
        {
            if (!Uri.TryCreate(url, UriKind.Absolute, out var uri) || uri.Scheme is not ("http" or "https") ||
                uri.Query != "" || uri.Fragment != "")
            {
                throw new ArgumentException($"\"{url}\" is not a URL like https://quests.example:7480.", nameof(url));
            }
            server = uri.AbsoluteUri.TrimEnd('/');
            this.options = (options ?? new ClientOptions()).CheckedCopy();
            Transport = this.options.Transport ?? new HttpTransport();
        }

        public ITransport Transport { get; }

        public string? Language => options.Language;

        /// <summary>A random time up to <paramref name="most"/>, so that clients do not all come at once.</summary>
        public static TimeSpan Jitter(TimeSpan most)
        {
            lock (Dice)
            {
                return most * Dice.NextDouble();
            }
        }

        /// <summary>About 0.15 s after the first failure, doubling up to about 10 s.</summary>
        public static TimeSpan Backoff(int earlierFailures, QuestdException? error)
        {
            var least = TimeSpan.FromMilliseconds(100 << Math.Min(earlierFailures, 6));
            return (error?.RetryAfter > least ? error.RetryAfter : least) + Jitter(least);
        }

        /// <summary>Sends a call until it has an answer that another try would not change.</summary>
        public async Task<T> SendAsync<T>(Call call, Func<JsonValue, T> read, CancellationToken cancel)
        {
            var trying = Stopwatch.StartNew();
            for (var failures = 0; ; failures++)
            {
                try
                {
                    return await SendOnceAsync(call, response => read(response.ReadJson()), cancel);
                }
                catch (QuestdException error)
                {
                    error.IdempotencyKey = call.Key;
                    var pause = Backoff(failures, error);
                    if (!error.IsTransient || trying.Elapsed + pause > options.GiveUpAfter)
                    {
                        throw;
                    }
                    await Transport.DelayAsync(pause, cancel);
                }
            }
        }

        public async Task<T> SendOnceAsync<T>(Call call, Func<TransportResponse, T> read, CancellationToken cancel)
        {
            var response = await ExchangeAsync(
                call, request => WithTimeoutAsync(stop => Transport.SendAsync(request, stop), cancel), cancel);
            try
            {
                return read(response);
            }
            catch (Exception error) when (error is FormatException or OverflowException)
            {
                // A hotel's sign-in page, or an answer that was cut short.
                throw new QuestdException(ErrorCode.Unavailable, $"The answer is not questd's: {error.Message}", error);
            }
        }

        /// <summary>Reads a stream until it ends, or is silent for all of <paramref name="silence"/>.</summary>
        public Task StreamAsync(
            Call call, Action<ArraySegment<byte>> receive, TimeSpan silence, CancellationToken cancel)
        {
            var pieces = 0;
            void Receive(ArraySegment<byte> piece)
            {
                Interlocked.Increment(ref pieces);
                receive(piece);
            }
            bool IsAlive() => Interlocked.Exchange(ref pieces, 0) > 0;
            Task<TransportResponse> Open(TransportRequest request) =>
                WatchAsync(stop => Transport.StreamAsync(request, Receive, stop), silence, IsAlive, cancel);
            return ExchangeAsync(call, Open, cancel);
        }

        // Repeats a call once with a new token. Expiry is left to the server, since a phone's clock may be wrong.
        private async Task<TransportResponse> ExchangeAsync(
            Call call, Func<TransportRequest, Task<TransportResponse>> send, CancellationToken cancel)
        {
            Task<string?>? refused = null;
            while (true)
            {
                cancel.ThrowIfCancellationRequested();
                var current = TokenOtherThan(refused);
                var bearer = current.IsCompleted ? await current : await WithTimeoutAsync(_ => current, cancel);
                var response = await send(call.ToRequest(server, bearer));
                if (response.Status is 200 or 304)
                {
                    return response;
                }
                if (response.Status != 401 || refused != null || options.GetToken == null)
                {
                    throw QuestdException.From(response);
                }
                refused = current;
            }
        }

        private Task<string?> TokenOtherThan(Task<string?>? refused)
        {
            lock (gate)
            {
                if (token == null || token == refused || token.IsFaulted)
                {
                    token = FetchTokenAsync();
                }
                return token;
            }
        }

        private async Task<string?> FetchTokenAsync()
        {
            var fetched = options.GetToken == null
                ? options.Token
                : await WithTimeoutAsync(options.GetToken, CancellationToken.None);
            if (fetched != null && !Call.FitsHeader(fetched))
            {
                throw new QuestdException(
                    ErrorCode.Unauthorized, "The token is blank, or has a line break or another odd character.");
            }
            return fetched;
        }

        private Task<T> WithTimeoutAsync<T>(Func<CancellationToken, Task<T>> start, CancellationToken cancel) =>
            WatchAsync(start, options.Timeout, () => false, cancel);

        // Stops work that shows no sign of life for a whole span, and turns its failures into QuestdException.
        private async Task<T> WatchAsync<T>(
            Func<CancellationToken, Task<T>> start, TimeSpan span, Func<bool> isAlive, CancellationToken cancel)
        {
            using var stop = CancellationTokenSource.CreateLinkedTokenSource(cancel);
            try
            {
                var work = start(stop.Token);
                while (await Task.WhenAny(work, Transport.DelayAsync(span, stop.Token)) != work)
                {
                    if (cancel.IsCancellationRequested || !isAlive())
                    {
                        Abandon(work);
                        throw new TimeoutException($"Nothing came for {span.TotalSeconds} s.");
                    }
                }
                return await work;
            }
            catch (Exception error) when (error is not QuestdException)
            {
                cancel.ThrowIfCancellationRequested();
                throw new QuestdException(ErrorCode.Unavailable, $"A call to {server} failed: {error.Message}", error);
            }
            finally
            {
                stop.Cancel();
            }
        }

        // Crash reporters list every exception that nobody has looked at.
        private static void Abandon(Task work) => work.GetAwaiter().OnCompleted(() => _ = work.Exception);
    }
}
