#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Questd
{
    /// <summary>
    /// A copy of a player's lobby that keeps itself fresh. Its events are raised one at a time, on the
    /// <see cref="SynchronizationContext"/> that made it. Its members may be used on any thread.
    /// </summary>
    public sealed class LiveLobby
    {
        private static readonly TimeSpan ConfirmNoticeAfter = TimeSpan.FromSeconds(5);
        private static readonly TimeSpan PollEvery = TimeSpan.FromSeconds(60);
        private static readonly TimeSpan SpreadOfResets = TimeSpan.FromSeconds(1);
        private static readonly TimeSpan LongestSilence = TimeSpan.FromSeconds(25); // the server speaks every 15 s
        private static readonly TimeSpan ShortestGoodStream = TimeSpan.FromSeconds(1);

        private readonly PlayerClient player;
        private readonly Filter filter;
        private readonly ServerClock clock = new();
        private readonly SerialContext context = new();
        private int runs;

        // Only work on the context touches these.
        private readonly LobbyCopy copy = new();
        private readonly Alarm nextSync;
        private CancellationToken stopping;

        public LiveLobby(PlayerClient player, Filter? filter = null)
        {
            this.player = player;
            this.filter = filter ?? Filter.None;
            nextSync = new Alarm(player.Connection.Transport);
        }

        /// <summary>Raised when the lobby has loaded, and whenever <see cref="Quests"/> changes.</summary>
        public event Action<LobbyChange>? Changed;

        /// <summary>Raised for each notice, with new grants, messages and boxes. Some may be missed.</summary>
        public event Action<Notice>? Noticed;

        /// <summary>Raised when a request or the stream fails. The copy stays, and is tried again.</summary>
        public event Action<QuestdException>? Failed;

        /// <summary>The quests in catalog order. A change makes a new list, and leaves this one as it is.</summary>
        public IReadOnlyList<Quest> Quests { get; private set; } = Array.Empty<Quest>();

        /// <summary>The red dots of <see cref="Quests"/>.</summary>
        public Badges Badges { get; private set; } = new(Array.Empty<Quest>());

        /// <summary>Whether the first answer has come.</summary>
        public bool IsLoaded { get; private set; }

        /// <summary>Whether the stream is open, so that progress shows at once.</summary>
        public bool IsConnected { get; private set; }

        /// <summary>The server's time, whatever the device's clock says.</summary>
        public DateTimeOffset Now => clock.Now;

        /// <summary>A countdown by the server's clock, which stops at zero. It is null for null.</summary>
        public TimeSpan? TimeUntil(DateTimeOffset? time)
        {
            var left = time - Now;
            return left < TimeSpan.Zero ? TimeSpan.Zero : left;
        }

        /// <summary>Asks for changes now. Call it when the game returns to the foreground.</summary>
        public void Refresh() => context.Post(() => nextSync.RingWithin(TimeSpan.Zero));

        /// <summary>Keeps the copy fresh until <paramref name="stop"/>, and then returns. Call it once.</summary>
        /// <exception cref="QuestdException">The first load was refused, as for another player's token.</exception>
        public Task RunAsync(CancellationToken stop = default) => Interlocked.Increment(ref runs) == 1
            ? context.Run(() => RunOnContextAsync(stop))
            : throw new InvalidOperationException("A LiveLobby runs once; make a new one.");

        private async Task RunOnContextAsync(CancellationToken stop)
        {
            using var end = CancellationTokenSource.CreateLinkedTokenSource(stop);
            stopping = end.Token;
            player.Acted += OnActed;
            var loops = new[] { KeepSyncingAsync(), KeepListeningAsync() };
            await Task.WhenAny(loops);
            player.Acted -= OnActed;
            end.Cancel();
            try
            {
                await Task.WhenAll(loops);
            }
            catch (OperationCanceledException) when (stop.IsCancellationRequested)
            {
                // This is how a run is meant to end.
            }
        }

        private async Task KeepSyncingAsync()
        {
            var failures = 0;
            while (true)
            {
                try
                {
                    await SyncAsync();
                    failures = 0;
                }
                catch (QuestdException error) when (IsLoaded || error.IsTransient)
                {
                    Raise(() => Failed?.Invoke(error));
                    nextSync.RingWithin(Connection.Backoff(failures++, error));
                }
                await nextSync.WaitAsync(stopping);
            }
        }

        private async Task SyncAsync()
        {
            copy.BeginSync();
            var asked = Stopwatch.StartNew();
            var call = player.LobbyCall(filter).Query("since", copy.Cursor).Header("If-None-Match", copy.ETag);
            var answer = await player.Connection.SendOnceAsync(call, TakeAnswer, stopping);
            Publish();

            nextSync.RingWithin(PollEvery);
            // A 304 does not say exactly when it was true, so a moment during the request counts as still ahead.
            if (TimeUntil(copy.NextChangeAfter(answer?.Now ?? Now - asked.Elapsed)) is { } wait && wait < PollEvery)
            {
                nextSync.RingWithin(wait + Connection.Jitter(SpreadOfResets));
            }
        }

        private Lobby? TakeAnswer(TransportResponse response)
        {
            if (response.Status == 304)
            {
                clock.Correct(response.Header("Date"));
                copy.EndSync(null, null);
                return null;
            }
            var answer = new Lobby(response.ReadJson());
            clock.Set(answer.Now);
            copy.EndSync(answer, response.Header("ETag"));
            return answer;
        }

        private async Task KeepListeningAsync()
        {
            for (var failures = 0; ; failures++)
            {
                var lasted = new Stopwatch();
                var failure = await ListenAsync(lasted);
                if (lasted.Elapsed > ShortestGoodStream)
                {
                    failures = 0;
                }
                await player.Connection.Transport.DelayAsync(Connection.Backoff(failures, failure), stopping);
            }
        }

        private async Task<QuestdException?> ListenAsync(Stopwatch lasted)
        {
            var hasEnded = false;
            void Opened()
            {
                IsConnected |= !hasEnded;
                lasted.Start();
                nextSync.RingWithin(TimeSpan.Zero); // for what happened while no stream was open
            }
            void Received(string json)
            {
                var notice = new Notice(JsonValue.Parse(json));
                context.Post(() => Show(notice));
                Raise(() => Noticed?.Invoke(notice));
            }
            // A transport may deliver on any thread.
            var reader = new EventStreamReader(() => context.Post(Opened), Received);
            try
            {
                await player.Connection.StreamAsync(player.StreamCall(), reader.Read, LongestSilence, stopping);
                return null;
            }
            catch (QuestdException error)
            {
                Raise(() => Failed?.Invoke(error));
                return error;
            }
            finally
            {
                hasEnded = true;
                IsConnected = false;
            }
        }

        private void OnActed(Quest? quest)
        {
            if (quest == null)
            {
                Refresh();
                return;
            }
            var notice = new Notice(JsonValue.Map(("quests", new JsonValue(new[] { quest.Json }))));
            context.Post(() => Show(notice));
        }

        private void Show(Notice notice)
        {
            var needsSync = copy.Take(notice, filter.Narrows);
            nextSync.RingWithin(needsSync ? TimeSpan.Zero : ConfirmNoticeAfter);
            if (IsLoaded)
            {
                Publish();
            }
        }

        private void Publish()
        {
            var before = Quests.ToDictionary(quest => quest.Id);
            // A quest that has not changed stays the same object.
            var quests = copy.Shown
                .Select(quest => before.TryGetValue(quest.Id, out var old) && old.Json.Equals(quest.Json) ? old : quest)
                .ToArray();
            if (IsLoaded && quests.SequenceEqual(Quests))
            {
                return;
            }
            var removed = before.Keys.Except(quests.Select(quest => quest.Id));
            var change = new LobbyChange(quests.Except(Quests).ToArray(), removed.ToArray());
            Badges = new Badges(quests);
            Quests = quests;
            IsLoaded = true;
            Raise(() => Changed?.Invoke(change));
        }

        // After a stop, the screen that listens may be gone.
        private void Raise(Action raise) => context.PostCallback(() =>
        {
            if (!stopping.IsCancellationRequested)
            {
                raise();
            }
        });
    }

    /// <summary>What changed in a <see cref="LiveLobby"/>. Both lists are empty if only the order did.</summary>
    public sealed class LobbyChange
    {
        internal LobbyChange(Quest[] updated, uint[] removed)
        {
            Updated = updated;
            Removed = removed;
        }

        /// <summary>The quests that changed or appeared.</summary>
        public IReadOnlyList<Quest> Updated { get; }

        /// <summary>The ids of those that went.</summary>
        public IReadOnlyList<uint> Removed { get; }
    }
}
