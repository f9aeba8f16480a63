using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Questd.Tests
{
    /// <summary>
    /// A replaced transport. It checks that it is called on the game's thread, as UnityWebRequest must be, cuts
    /// streams into single bytes, and lets a test hold answers and change waits.
    /// </summary>
    internal sealed class SpyTransport : ITransport
    {
        private readonly HttpTransport real = new();
        private int streams;
        private int mutedStreams;

        public List<(TransportRequest Request, TransportResponse Response)> Exchanges { get; } = new();

        /// <summary>Runs between an answer's arrival and its return, and may replace it.</summary>
        public Func<TransportRequest, TransportResponse, Task<TransportResponse>> OnAnswer { get; set; } =
            (_, response) => Task.FromResult(response);

        public Func<TimeSpan, TimeSpan> Warp { get; set; } = time => time;

        /// <summary>Loses all that the open stream says from now on, as a dead network does.</summary>
        public void MuteStream() => mutedStreams = streams;

        public async Task<TransportResponse> SendAsync(TransportRequest request, CancellationToken cancel)
        {
            GameLoop.CheckThread();
            var response = await real.SendAsync(request, cancel);
            Exchanges.Add((request, response));
            return await OnAnswer(request, response);
        }

        public Task<TransportResponse> StreamAsync(
            TransportRequest request, Action<ArraySegment<byte>> receive, CancellationToken cancel)
        {
            GameLoop.CheckThread();
            var number = ++streams;
            return real.StreamAsync(request, piece =>
            {
                for (var i = 0; i < piece.Count && number > mutedStreams; i++)
                {
                    receive(piece.Slice(i, 1));
                }
            }, cancel);
        }

        public Task DelayAsync(TimeSpan time, CancellationToken cancel)
        {
            GameLoop.CheckThread();
            return real.DelayAsync(Warp(time), cancel);
        }
    }
}
