using System;
using System.Collections.Concurrent;
using System.Globalization;
using System.Threading;
using System.Threading.Tasks;

namespace Questd.Tests
{
    /// <summary>Runs the tests for csharp_test.go, on one thread with a context, as a game does.</summary>
    internal static class Program
    {
        private static int Main()
        {
            // Nothing that is sent or read may depend on the device's way of writing numbers and times.
            var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
            culture.NumberFormat.NumberDecimalSeparator = ",";
            culture.NumberFormat.NumberGroupSeparator = ".";
            culture.NumberFormat.NegativeSign = "\u2212";
            culture.DateTimeFormat.TimeSeparator = ".";
            CultureInfo.DefaultThreadCurrentCulture = culture;

            Func<Task>[] tests =
            {
                JsonTests.ReadsAndWritesExactly,
                JsonTests.RefusesWhatIsNotJson,
                ServerTests.UnsetFieldsAreNotSent,
                ServerTests.BatchesCountOnce,
                ServerTests.Int64StaysExact,
                ServerTests.OnlySignedRewardsVerify,
                PlayerTests.ALostClaimPaysOnce,
                PlayerTests.EveryActionWorks,
                PlayerTests.ErrorsAreTyped,
                PlayerTests.TriesEndAndCanBeCancelled,
                PlayerTests.TokensAreRefreshed,
                LiveTests.NoticesShowAtOnceWithTheirTexts,
                LiveTests.CatchesUpAfterEveryMishap,
                LiveTests.ALateAnswerUndoesNoNotice,
                LiveTests.FollowsTheServersClock,
                LiveTests.OutlivesTokensSilenceAndHandlers,
            };
            var status = 0;
            foreach (var test in tests)
            {
                try
                {
                    GameLoop.Run(test);
                    Console.WriteLine($"ok {test.Method.Name}");
                }
                catch (Exception error)
                {
                    Console.WriteLine($"FAIL {test.Method.Name}: {error}");
                    status = 1;
                }
            }
            return status;
        }
    }

    /// <summary>A main thread like Unity's: it runs what is posted, and logs what that throws.</summary>
    internal sealed class GameLoop : SynchronizationContext
    {
        private static readonly BlockingCollection<Action?> Posted = new();

        public static int ThreadId { get; private set; }

        /// <summary>What was thrown into the loop. It fails the test, unless the test takes it.</summary>
        public static ConcurrentQueue<Exception> Thrown { get; } = new();

        public static void Run(Func<Task> test)
        {
            ThreadId = Environment.CurrentManagedThreadId;
            SetSynchronizationContext(new GameLoop());
            Thrown.Clear();
            var running = test();
            Task.WhenAny(running, Task.Delay(TimeSpan.FromMinutes(2))).GetAwaiter().OnCompleted(() => Posted.Add(null));
            while (Posted.Take() is { } work)
            {
                try
                {
                    work();
                }
                catch (Exception error)
                {
                    Thrown.Enqueue(error);
                }
            }
            if (!Thrown.IsEmpty)
            {
                throw new AggregateException(Thrown);
            }
            Check.That(running.IsCompleted, "the test ends");
            running.GetAwaiter().GetResult();
        }

        /// <summary>Fails the test, even if the caller's exceptions are swallowed.</summary>
        public static void CheckThread()
        {
            if (Environment.CurrentManagedThreadId != ThreadId)
            {
                Thrown.Enqueue(new InvalidOperationException($"Off the game's thread: {Environment.StackTrace}"));
            }
        }

        public override void Post(SendOrPostCallback d, object? state) => Posted.Add(() => d(state));
    }
}
