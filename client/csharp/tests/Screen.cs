using System;
using System.Collections.Generic;
using System.Linq;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Questd.Tests
{
    /// <summary>A quest screen: a running live lobby, and what its events have drawn.</summary>
    internal sealed class Screen : IAsyncDisposable
    {
        private readonly Dictionary<uint, Quest> drawn = new();
        private readonly CancellationTokenSource stop = new();
        private readonly string path;
        private readonly Task running;

        private Screen(string id, PlayerClient player, string? language, string? only)
        {
            Player = player;
            path = $"/v1/players/{id}/quests?lang={language}" + (only == null ? "" : "&class=" + only);
            Lobby = new LiveLobby(player, only == null ? null : Filter.Class(only));
            var context = SynchronizationContext.Current;
            Lobby.Changed += change =>
            {
                GameLoop.CheckThread();
                Check.That(SynchronizationContext.Current == context, "a handler has the game's context");
                change.Removed.ToList().ForEach(quest => Check.That(drawn.Remove(quest), "what went was there"));
                change.Updated.ToList().ForEach(quest => drawn[quest.Id] = quest);
            };
            Lobby.Failed += _ =>
            {
                GameLoop.CheckThread();
                Failures++;
            };
            running = Lobby.RunAsync(stop.Token);
        }

        public PlayerClient Player { get; }

        public LiveLobby Lobby { get; }

        public int Failures { get; private set; }

        public static Task<Screen> Open(string id, SpyTransport spy, string? language = null, string? only = null) =>
            Open(id, World.Player(id, spy, language), language, only);

        public static async Task<Screen> Open(
            string id, PlayerClient player, string? language = null, string? only = null)
        {
            var screen = new Screen(id, player, language, only);
            await Check.Eventually("the lobby is live", () => screen.Lobby.IsLoaded && screen.Lobby.IsConnected);
            return screen;
        }

        public Quest Quest(uint id) => Lobby.Quests.Single(quest => quest.Id == id);

        /// <summary>Waits until the copy, and what is drawn, equal the full lobby as questd gives it.</summary>
        public async Task Matches()
        {
            var want = (await World.Operate(HttpMethod.Get, path))["quests"].Items;
            bool IsSame() => Lobby.Quests.Select(quest => quest.Json).SequenceEqual(want);
            try
            {
                await Check.Eventually("the copy equals the lobby", IsSame);
            }
            catch (InvalidOperationException)
            {
                Check.Equal(string.Join("\n", Lobby.Quests.Select(quest => quest.Json)), string.Join("\n", want));
            }
            await Check.Eventually("all of it is drawn", () => drawn.Values.ToHashSet().SetEquals(Lobby.Quests));
        }

        public async ValueTask DisposeAsync()
        {
            stop.Cancel();
            await running;
            stop.Dispose();
            Check.That(!Lobby.IsConnected, "a stopped lobby has no stream");
        }
    }
}
