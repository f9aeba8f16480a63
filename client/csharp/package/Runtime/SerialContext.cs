#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Questd
{
    /// <summary>
    /// Runs work in order and one piece at a time: on the context that made it, or without one on the thread pool.
    /// </summary>
    internal sealed class SerialContext : SynchronizationContext
    {
        private readonly SynchronizationContext? caller = Current;
        private readonly Queue<Action> queue = new();
        private bool draining;

        public override void Post(SendOrPostCallback d, object? state) => Post(() => d(state));

        public override SynchronizationContext CreateCopy() => this;

        public void Post(Action work)
        {
            lock (queue)
            {
                queue.Enqueue(work);
                if (draining)
                {
                    return;
                }
                draining = true;
            }
            ScheduleDrain();
        }

        /// <summary>Posts the game's code, which sees its own context and not this one.</summary>
        public void PostCallback(Action callback) => Post(() =>
        {
            SetSynchronizationContext(caller);
            callback();
        });

        /// <summary>Starts an async method here, so that it goes on here after each await.</summary>
        public Task Run(Func<Task> work)
        {
            var started = new TaskCompletionSource<Task>();
            Post(() => started.SetResult(work()));
            return started.Task.Unwrap();
        }

        private void ScheduleDrain() => (caller ?? new SynchronizationContext()).Post(_ => Drain(), null);

        private void Drain()
        {
            var outer = Current;
            try
            {
                while (TakeNext() is { } work)
                {
                    SetSynchronizationContext(this);
                    work();
                }
            }
            catch
            {
                // The game's handler threw. Its context reports that, and the rest of the queue goes on.
                ScheduleDrain();
                throw;
            }
            finally
            {
                SetSynchronizationContext(outer);
            }
        }

        private Action? TakeNext()
        {
            lock (queue)
            {
                draining = queue.TryDequeue(out var work);
                return work;
            }
        }
    }
}
