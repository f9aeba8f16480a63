#nullable enable
using System;
using System.Collections.Generic;

namespace Questd
{
    /// <summary>A preview: an item, a deposit into <see cref="Box"/>, or a <see cref="Random"/> draw.</summary>
    public sealed class Reward
    {
        internal Reward(JsonValue json)
        {
            Item = json["item"].AsString();
            Amount = json["amount"].AsLong() ?? 0;
            Meta = json["meta"];
            Box = json["box"].AsString();
            Random = json["random"].AsList(item => new Chance(item));
        }

        public string? Item { get; }

        public long Amount { get; }

        public JsonValue Meta { get; }

        public string? Box { get; }

        public IReadOnlyList<Chance> Random { get; }
    }

    /// <summary>One outcome of a random reward.</summary>
    public sealed class Chance
    {
        internal Chance(JsonValue json)
        {
            Weight = json["weight"].AsLong() ?? 0;
            Rewards = json["rewards"].AsList(item => new Reward(item));
        }

        public long Weight { get; }

        public IReadOnlyList<Reward> Rewards { get; }
    }

    /// <summary>A choice that a claim may name.</summary>
    public sealed class ClaimOption
    {
        internal ClaimOption(JsonValue json)
        {
            Name = json["name"].AsString() ?? "";
            Rewards = json["rewards"].AsList(item => new Reward(item));
        }

        public string Name { get; }

        public IReadOnlyList<Reward> Rewards { get; }
    }

    /// <summary>A reward that the game must pay. It may come again, always under the same <see cref="Id"/>.</summary>
    public sealed class Grant
    {
        internal Grant(JsonValue json)
        {
            Id = json["id"].AsString() ?? "";
            Player = json["player"].AsString() ?? "";
            Item = json["item"].AsString() ?? "";
            Amount = json["amount"].AsLong() ?? 0;
            Meta = json["meta"];
            Time = json["time"].AsTime() ?? default;
            Reason = json["reason"].AsString() ?? "";
            Quest = json["quest"].AsId();
            Task = json["task"].AsId();
            Period = json["period"].AsString();
            Run = json["run"].AsLong();
            Box = json["box"].AsString();
        }

        public string Id { get; }

        public string Player { get; }

        public string Item { get; }

        public long Amount { get; }

        public JsonValue Meta { get; }

        public DateTimeOffset Time { get; }

        /// <summary>The rule that paid, or <c>finish</c>, <c>unclaimed</c> or <c>box</c>.</summary>
        public string Reason { get; }

        public uint? Quest { get; }

        public uint? Task { get; }

        public string? Period { get; }

        public long? Run { get; }

        public string? Box { get; }

        internal static IReadOnlyList<Grant> ListIn(JsonValue json) => json["grants"].AsList(item => new Grant(item));
    }

    /// <summary>A piggy bank, as one player has filled it.</summary>
    public sealed class Box
    {
        internal Box(JsonValue json)
        {
            Name = json["name"].AsString() ?? "";
            Item = json["item"].AsString() ?? "";
            Amount = json["amount"].AsLong() ?? 0;
            Cap = json["cap"].AsLong() ?? 0;
            OpensFrom = json["opens_from"].AsLong() ?? 0;
        }

        public string Name { get; }

        public string Item { get; }

        public long Amount { get; }

        public long Cap { get; }

        public long OpensFrom { get; }

        internal static IReadOnlyList<Box> ListIn(JsonValue json) => json["boxes"].AsList(item => new Box(item));
    }

    /// <summary>What a <c>message</c> action sends. It may come again, under the same <see cref="Id"/>.</summary>
    public sealed class Message
    {
        internal Message(JsonValue json)
        {
            Id = json["id"].AsString() ?? "";
            Player = json["player"].AsString() ?? "";
            Template = json["template"].AsString() ?? "";
            Time = json["time"].AsTime() ?? default;
            Quest = json["quest"].AsId() ?? 0;
            Task = json["task"].AsId();
            Period = json["period"].AsString();
            Run = json["run"].AsLong();
        }

        public string Id { get; }

        public string Player { get; }

        public string Template { get; }

        public DateTimeOffset Time { get; }

        public uint Quest { get; }

        public uint? Task { get; }

        public string? Period { get; }

        public long? Run { get; }
    }
}
