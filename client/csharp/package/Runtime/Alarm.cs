#nullable enable
using System;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;

namespace Questd
{
    /// <summary>Rings at the earliest time asked for since it last rang. Use it on one context.</summary>
    internal sealed class Alarm
    {
        private readonly ITransport transport;
        private readonly Stopwatch clock = Stopwatch.StartNew();
        private TimeSpan due = TimeSpan.MaxValue;
        private TaskCompletionSource<bool>? moved;

        public Alarm(ITransport transport) => this.transport = transport;

        public void RingWithin(TimeSpan time)
        {
            if (clock.Elapsed + time < due)
            {
                due = clock.Elapsed + time;
                moved?.TrySetResult(true);
            }
        }

        /// <summary>Call <see cref="RingWithin"/> first.</summary>
        public async Task WaitAsync(CancellationToken cancel)
        {
            while (due - clock.Elapsed is var left && left > TimeSpan.Zero)
            {
                moved = new TaskCompletionSource<bool>();
                using var stop = CancellationTokenSource.CreateLinkedTokenSource(cancel);
                var delay = transport.DelayAsync(left, stop.Token);
                var first = await Task.WhenAny(delay, moved.Task);
                stop.Cancel();
                if (first == delay)
                {
                    await delay;
                    break;
                }
            }
            due = TimeSpan.MaxValue;
        }
    }
}
