#nullable enable
using System;
using System.Diagnostics;
using System.Globalization;
using System.Threading;

namespace Questd
{
    /// <summary>The server's time, carried forward by a clock that the player cannot set.</summary>
    internal sealed class ServerClock
    {
        private readonly Stopwatch running = Stopwatch.StartNew();
        private long startTicks = DateTimeOffset.UtcNow.UtcTicks;

        public DateTimeOffset Now => new(Interlocked.Read(ref startTicks) + running.Elapsed.Ticks, TimeSpan.Zero);

        public void Set(DateTimeOffset now) =>
            Interlocked.Exchange(ref startTicks, now.UtcTicks - running.Elapsed.Ticks);

        /// <summary>A Date header has whole seconds, so it only corrects a clock that is clearly wrong.</summary>
        public void Correct(string? header)
        {
            if (DateTimeOffset.TryParseExact(header, "r", CultureInfo.InvariantCulture, default, out var date) &&
                (Now < date || Now > date.AddSeconds(2)))
            {
                Set(date);
            }
        }
    }
}
