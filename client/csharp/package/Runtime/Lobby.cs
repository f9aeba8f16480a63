#nullable enable
using System;
using System.Collections.Generic;

namespace Questd
{
    /// <summary>A player's visible quests. docs/integrate/lobby.md describes every field.</summary>
    public sealed class Lobby
    {
        internal Lobby(JsonValue json)
        {
            Quests = json["quests"].AsList(item => new Quest(item));
            Now = json["now"].AsTime() ?? throw new FormatException("The lobby lacks the server's time.");
            Catalog = json["catalog"].AsLong() ?? 0;
            Cursor = json["cursor"].AsString();
            IsFull = json["full"].AsBool() ?? false;
            Hidden = json["hidden"].AsIds();
            Order = json["order"].AsIds();
        }

        /// <summary>In catalog order.</summary>
        public IReadOnlyList<Quest> Quests { get; }

        /// <summary>The server's time.</summary>
        public DateTimeOffset Now { get; }

        /// <summary>The catalog's version.</summary>
        public long Catalog { get; }

        internal string? Cursor { get; }

        internal bool IsFull { get; }

        internal IReadOnlyList<uint> Hidden { get; }

        internal IReadOnlyList<uint> Order { get; }
    }

    /// <summary>What changed for one player within a moment. Notices may be lost, so never pay from one.</summary>
    public sealed class Notice
    {
        internal Notice(JsonValue json)
        {
            Player = json["player"].AsString() ?? "";
            Quests = json["quests"].AsList(item => new Quest(item));
            Hidden = json["hidden"].AsIds();
            IsFull = json["full"].AsBool() ?? false;
            Catalog = json["catalog"].AsLong();
            Boxes = Box.ListIn(json);
            Grants = Grant.ListIn(json);
            Messages = json["messages"].AsList(item => new Message(item));
        }

        public string Player { get; }

        /// <summary>Those that may have changed. From a <see cref="LiveLobby"/> they have no texts.</summary>
        public IReadOnlyList<Quest> Quests { get; }

        /// <summary>The ids of the quests that are now hidden.</summary>
        public IReadOnlyList<uint> Hidden { get; }

        /// <summary>Whether <see cref="Quests"/> is the whole lobby.</summary>
        public bool IsFull { get; }

        /// <summary>The catalog's version, if the notice is about quests.</summary>
        public long? Catalog { get; }

        /// <summary>All boxes, if one changed.</summary>
        public IReadOnlyList<Box> Boxes { get; }

        public IReadOnlyList<Grant> Grants { get; }

        public IReadOnlyList<Message> Messages { get; }
    }

    /// <summary>The answer to an accept, claim, abandon or reroll.</summary>
    public sealed class TaskResult
    {
        internal TaskResult(JsonValue json)
        {
            Quest = new Quest(json["quest"]);
            Grants = Grant.ListIn(json);
        }

        public Quest Quest { get; }

        public IReadOnlyList<Grant> Grants { get; }
    }
}
