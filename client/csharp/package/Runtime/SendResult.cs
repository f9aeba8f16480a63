#nullable enable
using System.Collections.Generic;

namespace Questd
{
    /// <summary>What became of a batch, at its last try. What an earlier try applied is a duplicate here.</summary>
    public sealed class SendResult
    {
        internal SendResult(JsonValue json)
        {
            Applied = json["applied"].AsLong() ?? 0;
            Late = json["late"].AsLong() ?? 0;
            Ignored = json["ignored"].AsLong() ?? 0;
            Duplicate = json["duplicate"].AsLong() ?? 0;
            Rejected = json["rejected"].AsList(item => new Rejection(item));
            Undeclared = json["undeclared"].AsStrings();
            Changes = json["changes"].AsList(item => new PlayerChanges(item));
        }

        public long Applied { get; }

        /// <summary>Those of <see cref="Applied"/> that came too late for some quest.</summary>
        public long Late { get; }

        /// <summary>Those that no quest could count.</summary>
        public long Ignored { get; }

        public long Duplicate { get; }

        public IReadOnlyList<Rejection> Rejected { get; }

        /// <summary>Up to 20 attributes of ignored events that the catalog lacks.</summary>
        public IReadOnlyList<string> Undeclared { get; }

        /// <summary>If asked for. A duplicate moves nothing, so after a retry some may be missing.</summary>
        public IReadOnlyList<PlayerChanges> Changes { get; }
    }

    /// <summary>One bad event.</summary>
    public sealed class Rejection
    {
        internal Rejection(JsonValue json)
        {
            Index = checked((int)(json["index"].AsLong() ?? 0));
            Code = QuestdException.CodeOf(json["code"]);
            Detail = json["detail"].AsString() ?? "";
        }

        /// <summary>Its place in the batch, from 0.</summary>
        public int Index { get; }

        public ErrorCode Code { get; }

        public string Detail { get; }
    }

    /// <summary>What a batch did for one player, for the end-of-match screen.</summary>
    public sealed class PlayerChanges
    {
        internal PlayerChanges(JsonValue json)
        {
            Player = json["player"].AsString() ?? "";
            Tasks = json["tasks"].AsList(item => new TaskChange(item));
            Grants = Grant.ListIn(json);
        }

        public string Player { get; }

        public IReadOnlyList<TaskChange> Tasks { get; }

        public IReadOnlyList<Grant> Grants { get; }
    }

    /// <summary>How one task moved.</summary>
    public sealed class TaskChange
    {
        internal TaskChange(JsonValue json)
        {
            Quest = json["quest"].AsId() ?? 0;
            Task = json["task"].AsId() ?? 0;
            Before = json["before"].AsLong() ?? 0;
            After = json["after"].AsLong() ?? 0;
            Target = json["target"].AsLong() ?? 0;
            Was = QuestTask.StateOf(json["was"]);
            State = QuestTask.StateOf(json["state"]);
            Run = json["run"].AsLong() ?? 0;
        }

        public uint Quest { get; }

        public uint Task { get; }

        public long Before { get; }

        public long After { get; }

        public long Target { get; }

        public TaskState Was { get; }

        public TaskState State { get; }

        public long Run { get; }
    }
}
