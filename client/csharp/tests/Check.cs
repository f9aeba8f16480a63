using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading.Tasks;

namespace Questd.Tests
{
    internal static class Check
    {
        public static void That(bool holds, string what)
        {
            if (!holds)
            {
                throw new InvalidOperationException($"Not so: {what}");
            }
        }

        public static void Equal<T>(T got, T want) =>
            That(EqualityComparer<T>.Default.Equals(got, want), $"got {got}, want {want}");

        public static T Throws<T>(Func<object?> work) where T : Exception
        {
            try
            {
                throw new InvalidOperationException($"Got {work()}, want {typeof(T).Name}");
            }
            catch (T error)
            {
                return error;
            }
        }

        public static async Task<T> Fails<T>(Task work) where T : Exception
        {
            try
            {
                await work;
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"It succeeded; want {typeof(T).Name}");
        }

        public static async Task<QuestdException> Refused(ErrorCode code, Task work)
        {
            var error = await Fails<QuestdException>(work);
            That(error.Code == code, $"got {error.Code} ({error.Message}), want {code}");
            return error;
        }

        /// <summary>Gives up well before a live lobby's poll, which would hide a missed change.</summary>
        public static async Task Eventually(string what, Func<bool> holds)
        {
            for (var waited = Stopwatch.StartNew(); !holds(); await Task.Delay(10))
            {
                That(waited.Elapsed < TimeSpan.FromSeconds(40), what);
            }
        }
    }
}
