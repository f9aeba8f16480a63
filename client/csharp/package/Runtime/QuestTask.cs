#nullable enable
using System;
using System.Collections.Generic;

namespace Questd
{
    /// <summary><c>Unknown</c> is a state that is newer than this client.</summary>
    public enum TaskState { Unknown, Locked, Available, Active, Claimable, Done, Abandoned, Expired }

    /// <summary>One objective of a quest.</summary>
    public sealed class QuestTask
    {
        internal QuestTask(Quest quest, JsonValue json)
        {
            Quest = quest;
            Json = json;
            Id = json["id"].AsId() ?? 0;
            Name = json["name"].AsString() ?? "";
            Description = json["description"].AsString() ?? "";
            Meta = json["meta"];
            State = StateOf(json["state"]);
            Run = json["run"].AsLong() ?? 0;
            Progress = json["progress"].AsLong() ?? 0;
            Target = json["target"].AsLong() ?? 0;
            Parts = json["parts"].AsList(item => new Part(item));
            CanClaim = json["can_claim"].AsBool() ?? false;
            BlockedBy = json["blocked_by"].AsList(item => new Part(item));
            MyProgress = json["my_progress"].AsLong();
            Rewards = json["rewards"].AsList(item => new Reward(item));
            Options = json["options"].AsList(item => new ClaimOption(item));
            EndsAt = json["ends_at"].AsTime();
            OpensAt = json["opens_at"].AsTime();
        }

        public Quest Quest { get; }

        /// <summary>The task as questd sent it.</summary>
        public JsonValue Json { get; }

        public uint Id { get; }

        public string Name { get; }

        public string Description { get; }

        public JsonValue Meta { get; }

        public TaskState State { get; }

        /// <summary>1, and one more with each loop.</summary>
        public long Run { get; }

        public long Progress { get; }

        public long Target { get; }

        /// <summary>The parts of an <c>all</c> or <c>any</c>.</summary>
        public IReadOnlyList<Part> Parts { get; }

        /// <summary>Whether a claim would succeed now. A claimable task may still be blocked.</summary>
        public bool CanClaim { get; }

        public IReadOnlyList<Part> BlockedBy { get; }

        /// <summary>This player's share of a team's progress.</summary>
        public long? MyProgress { get; }

        public IReadOnlyList<Reward> Rewards { get; }

        /// <summary>If there are any, a claim must name one.</summary>
        public IReadOnlyList<ClaimOption> Options { get; }

        /// <summary>When it leaves its state if the player does nothing.</summary>
        public DateTimeOffset? EndsAt { get; }

        public DateTimeOffset? OpensAt { get; }

        internal static TaskState StateOf(JsonValue word) => word.AsString() switch
        {
            "locked" => TaskState.Locked,
            "available" => TaskState.Available,
            "active" => TaskState.Active,
            "claimable" => TaskState.Claimable,
            "done" => TaskState.Done,
            "abandoned" => TaskState.Abandoned,
            "expired" => TaskState.Expired,
            _ => TaskState.Unknown,
        };
    }

    /// <summary>A part of a condition: its progress, or what stands in the way of an unlock or a claim.</summary>
    public sealed class Part
    {
        internal Part(JsonValue json)
        {
            Kind = json["kind"].AsString();
            Attr = json["attr"].AsString();
            Quests = json["quests"].AsIds();
            Tasks = json["tasks"].AsIds();
            Name = json["name"].AsString() ?? "";
            Meta = json["meta"];
            Progress = json["progress"].AsLong() ?? 0;
            Target = json["target"].AsLong() ?? 0;
            Parts = json["parts"].AsList(item => new Part(item));
        }

        /// <summary>For what stands in the way, the condition's word, such as <c>value</c>.</summary>
        public string? Kind { get; }

        public string? Attr { get; }

        public IReadOnlyList<uint> Quests { get; }

        public IReadOnlyList<uint> Tasks { get; }

        public string Name { get; }

        public JsonValue Meta { get; }

        public long Progress { get; }

        public long Target { get; }

        public IReadOnlyList<Part> Parts { get; }
    }
}
