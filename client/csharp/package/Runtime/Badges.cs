#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Questd
{
    /// <summary>The red dots: how many tasks could be claimed now. A class or area with none is left out.</summary>
    public sealed class Badges
    {
        internal Badges(JsonValue json)
        {
            Claimable = CountIn(json["claimable"]);
            ByClass = json["by_class"].Fields.ToDictionary(field => field.Key, field => CountIn(field.Value));
            ByArea = json["by_area"].Fields.ToDictionary(field => field.Key, field => CountIn(field.Value));
        }

        internal Badges(IEnumerable<Quest> quests)
        {
            var tasks = quests.SelectMany(quest => quest.Tasks).Where(task => task.CanClaim).ToArray();
            Claimable = tasks.Length;
            ByClass = CountBy(tasks, task => task.Quest.Class);
            ByArea = CountBy(tasks, task => task.Quest.Area);
        }

        public int Claimable { get; }

        public IReadOnlyDictionary<string, int> ByClass { get; }

        public IReadOnlyDictionary<string, int> ByArea { get; }

        private static int CountIn(JsonValue count) => checked((int)(count.AsLong() ?? 0));

        private static Dictionary<string, int> CountBy(QuestTask[] tasks, Func<QuestTask, string?> name) =>
            tasks.Select(name).OfType<string>().GroupBy(key => key).ToDictionary(all => all.Key, all => all.Count());
    }
}
