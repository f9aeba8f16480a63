#nullable enable
using System;
using System.Collections.Generic;

namespace Questd
{
    /// <summary><c>Unknown</c> is a state that is newer than this client.</summary>
    public enum QuestState { Unknown, Locked, Active, Done, Expired }

    /// <summary>One quest as one player sees it. It never changes. What does not apply is null or empty.</summary>
    public sealed class Quest
    {
        internal Quest(JsonValue json)
        {
            Json = json;
            Id = json["id"].AsId() ?? 0;
            Name = json["name"].AsString() ?? "";
            Description = json["description"].AsString() ?? "";
            Class = json["class"].AsString();
            Area = json["area"].AsString();
            Model = json["model"].AsString() ?? "";
            Meta = json["meta"];
            State = StateOf(json["state"]);
            Period = json["period"].AsString();
            StartsAt = json["starts_at"].AsTime();
            ResetsAt = json["resets_at"].AsTime();
            EndsAt = json["ends_at"].AsTime();
            ClaimUntil = json["claim_until"].AsTime();
            Done = json["done"].AsLong() ?? 0;
            Need = json["need"].AsLong() ?? 0;
            Rewards = json["rewards"].AsList(item => new Reward(item));
            Requires = json["requires"].AsIds();
            RequiresAny = json["requires_any"].AsIds();
            LockedBy = json["locked_by"].AsList(item => new Part(item));
            RerollsLeft = json["rerolls_left"].AsLong();
            Data = json["data"];
            IsStale = json["stale"].AsBool() ?? false;
            Tasks = json["tasks"].AsList(item => new QuestTask(this, item));
        }

        /// <summary>The quest as questd sent it, with any fields that are newer than this client.</summary>
        public JsonValue Json { get; }

        public uint Id { get; }

        public string Name { get; }

        public string Description { get; }

        public string? Class { get; }

        public string? Area { get; }

        public string Model { get; }

        /// <summary>The catalog's free-form value.</summary>
        public JsonValue Meta { get; }

        public QuestState State { get; }

        /// <summary>The local date on which this period began.</summary>
        public string? Period { get; }

        /// <summary>When a quest in its preview opens.</summary>
        public DateTimeOffset? StartsAt { get; }

        public DateTimeOffset? ResetsAt { get; }

        public DateTimeOffset? EndsAt { get; }

        public DateTimeOffset? ClaimUntil { get; }

        /// <summary>How many of the <see cref="Need"/> tasks that finish the quest are done.</summary>
        public long Done { get; }

        public long Need { get; }

        /// <summary>What finishing it pays.</summary>
        public IReadOnlyList<Reward> Rewards { get; }

        public IReadOnlyList<uint> Requires { get; }

        public IReadOnlyList<uint> RequiresAny { get; }

        /// <summary>What a locked quest waits for.</summary>
        public IReadOnlyList<Part> LockedBy { get; }

        public long? RerollsLeft { get; }

        /// <summary>What <c>set</c> actions wrote in this period.</summary>
        public JsonValue Data { get; }

        /// <summary>Whether a data service that it reads did not answer.</summary>
        public bool IsStale { get; }

        public IReadOnlyList<QuestTask> Tasks { get; }

        private static QuestState StateOf(JsonValue word) => word.AsString() switch
        {
            "locked" => QuestState.Locked,
            "active" => QuestState.Active,
            "done" => QuestState.Done,
            "expired" => QuestState.Expired,
            _ => QuestState.Unknown,
        };
    }
}
