#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Threading;
using System.Threading.Tasks;

namespace Questd
{
    /// <summary>
    /// What the game does for one player. It is safe on any thread. Each call is tried again until
    /// <see cref="ClientOptions.GiveUpAfter"/>, takes effect once, and fails with <see cref="QuestdException"/>.
    /// </summary>
    public sealed class PlayerClient
    {
        private readonly string path;

        public PlayerClient(string url, string player, ClientOptions? options = null)
        {
            Connection = new Connection(url, options);
            path = Call.PathOf(player);
        }

        /// <summary>Follows each action, with its quest if the answer had one.</summary>
        internal event Action<Quest?>? Acted;

        internal Connection Connection { get; }

        /// <summary>The lobby, once. <see cref="LiveLobby"/> keeps it fresh.</summary>
        public Task<Lobby> GetLobbyAsync(Filter? filter = null, CancellationToken cancel = default) =>
            Connection.SendAsync(LobbyCall(filter), json => new Lobby(json), cancel);

        /// <summary>The red dots, without the lobby.</summary>
        public Task<Badges> GetBadgesAsync(Filter? filter = null, CancellationToken cancel = default) =>
            Connection.SendAsync(Filtered("GET", "/badges", filter), json => new Badges(json), cancel);

        public Task<IReadOnlyList<Box>> GetBoxesAsync(CancellationToken cancel = default) =>
            Connection.SendAsync(new Call("GET", path + "/boxes"), Box.ListIn, cancel);

        /// <summary>Starts an available task.</summary>
        public Task<TaskResult> AcceptAsync(
            TaskRef task, string? idempotencyKey = null, CancellationToken cancel = default) =>
            ActOnTaskAsync("accept", task, null, idempotencyKey, cancel);

        /// <summary>Collects a reward. Show its grants, but let the game's server pay them.</summary>
        public Task<TaskResult> ClaimAsync(
            TaskRef task, string? option = null, string? idempotencyKey = null, CancellationToken cancel = default) =>
            ActOnTaskAsync("claim", task, option, idempotencyKey, cancel);

        /// <summary>Gives up an active task.</summary>
        public Task<TaskResult> AbandonAsync(
            TaskRef task, string? idempotencyKey = null, CancellationToken cancel = default) =>
            ActOnTaskAsync("abandon", task, null, idempotencyKey, cancel);

        /// <summary>Swaps an unfinished task of a pool for another.</summary>
        public Task<TaskResult> RerollAsync(
            TaskRef task, string? idempotencyKey = null, CancellationToken cancel = default) =>
            ActOnTaskAsync("reroll", task, null, idempotencyKey, cancel);

        /// <summary>Claims every claimable task that needs no choice.</summary>
        public Task<IReadOnlyList<Grant>> ClaimAllAsync(
            Filter? filter = null, uint? quest = null, string? idempotencyKey = null,
            CancellationToken cancel = default)
        {
            var call = Filtered("POST", "/claim-all", filter);
            call.Query("quest", quest?.ToString(CultureInfo.InvariantCulture));
            return ActAsync(call.Once(idempotencyKey), Grant.ListIn, cancel);
        }

        /// <summary>Grants a box's content and empties it.</summary>
        public Task<IReadOnlyList<Grant>> OpenBoxAsync(
            string box, string? idempotencyKey = null, CancellationToken cancel = default)
        {
            var call = new Call("POST", $"{path}/boxes/{Call.Segment(box)}/open");
            return ActAsync(call.Once(idempotencyKey), Grant.ListIn, cancel);
        }

        internal Call LobbyCall(Filter? filter) =>
            Filtered("GET", "/quests", filter).Query("lang", Connection.Language);

        internal Call StreamCall() => new Call("GET", path + "/stream").Query("view", "progress");

        private Call Filtered(string method, string route, Filter? filter) =>
            (filter ?? Filter.None).AddTo(new Call(method, path + route));

        private Task<TaskResult> ActOnTaskAsync(
            string action, TaskRef task, string? option, string? key, CancellationToken cancel)
        {
            var body = JsonValue.Map(("option", option), ("period", task.Period), ("run", task.Run));
            var call = new Call("POST", $"{path}/quests/{task.Quest}/tasks/{task.Task}/{action}", body);
            return ActAsync(call.Query("lang", Connection.Language).Once(key), json => new TaskResult(json), cancel);
        }

        private async Task<T> ActAsync<T>(Call call, Func<JsonValue, T> read, CancellationToken cancel)
        {
            Quest? quest = null;
            try
            {
                var result = await Connection.SendAsync(call, read, cancel);
                quest = (result as TaskResult)?.Quest;
                return result;
            }
            finally
            {
                // A refusal is news too: what the player saw was out of date.
                Acted?.Invoke(quest);
            }
        }
    }

    /// <summary>
    /// Names a task. A <see cref="QuestTask"/> converts to one that also holds the period and run that the player saw,
    /// so that a second tap cannot claim the next one.
    /// </summary>
    public readonly struct TaskRef
    {
        public TaskRef(uint quest, uint task, string? period = null, long? run = null)
        {
            Quest = quest;
            Task = task;
            Period = period;
            Run = run;
        }

        public uint Quest { get; }

        public uint Task { get; }

        public string? Period { get; }

        public long? Run { get; }

        public static implicit operator TaskRef(QuestTask task) =>
            new(task.Quest.Id, task.Id, task.Quest.Period, task.Run);
    }
}
