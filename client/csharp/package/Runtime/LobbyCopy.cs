#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;

namespace Questd
{
    /// <summary>
    /// The two lists of docs/integrate/lobby.md, with no I/O: the truth, which only answers change, and what is shown,
    /// which has the notices laid over it.
    /// </summary>
    internal sealed class LobbyCopy
    {
        private static readonly string[] Texts =
        {
            "name", "description", "class", "area", "model", "meta", "rewards", "options",
        };

        private static readonly string[] PartLists = { "parts", "locked_by", "blocked_by" };

        private readonly List<Notice> recent = new();
        private IReadOnlyList<Quest> truth = Array.Empty<Quest>();
        private long? catalog;
        private bool lacksTexts;

        public IReadOnlyList<Quest> Shown { get; private set; } = Array.Empty<Quest>();

        public string? Cursor { get; private set; }

        public string? ETag { get; private set; }

        /// <summary>The notices so far are older than the answer that is about to be asked for.</summary>
        public void BeginSync() => recent.Clear();

        /// <summary>Takes an answer, or null for a 304.</summary>
        public void EndSync(Lobby? answer, string? etag)
        {
            if (answer != null)
            {
                truth = Cursor == null || answer.IsFull ? answer.Quests : Patch(answer);
                Cursor = answer.Cursor;
                ETag = etag;
                catalog = answer.Catalog;
            }
            Shown = truth;
            foreach (var notice in recent)
            {
                LayOver(notice);
            }
        }

        /// <summary>Shows a notice, and says whether it told of more than could be shown.</summary>
        public bool Take(Notice notice, bool isFiltered)
        {
            recent.Add(notice);
            var isNew = notice.Quests.Any(quest => Shown.All(shown => shown.Id != quest.Id));
            lacksTexts = false;
            LayOver(notice);
            return notice.IsFull || IsOfOtherCatalog(notice) || lacksTexts || (isNew && !isFiltered);
        }

        /// <summary>The first moment after <paramref name="time"/> at which the lobby changes by itself.</summary>
        public DateTimeOffset? NextChangeAfter(DateTimeOffset time)
        {
            var ofQuests = truth.SelectMany(q => new[] { q.StartsAt, q.ResetsAt, q.EndsAt, q.ClaimUntil });
            var ofTasks = truth.SelectMany(q => q.Tasks).SelectMany(task => new[] { task.EndsAt, task.OpensAt });
            return ofQuests.Concat(ofTasks).Where(moment => moment > time).Min();
        }

        private Quest[] Patch(Lobby changes)
        {
            var byId = truth.ToDictionary(quest => quest.Id);
            foreach (var quest in changes.Quests)
            {
                byId[quest.Id] = quest;
            }
            var order = changes.Order.Count > 0 ? changes.Order : truth.Select(q => q.Id).Except(changes.Hidden);
            if (!order.All(byId.ContainsKey))
            {
                Cursor = ETag = null; // so that the next try asks for everything
                throw new FormatException("Its order names a quest that was never sent.");
            }
            return order.Select(id => byId[id]).ToArray();
        }

        private bool IsOfOtherCatalog(Notice notice) => notice.Catalog != null && notice.Catalog != catalog;

        private void LayOver(Notice notice)
        {
            if (IsOfOtherCatalog(notice))
            {
                return;
            }
            var news = notice.Quests.ToLookup(quest => quest.Id);
            Shown = Shown
                .Where(old => !notice.Hidden.Contains(old.Id))
                .Select(old => news.Contains(old.Id) ? Merge(news[old.Id].Last(), old) : old)
                .ToArray();
        }

        // Leaves out the tasks that are new, since they would have no name.
        private Quest Merge(Quest fresh, Quest old)
        {
            var tasks = fresh.Tasks.Join(old.Tasks, task => task.Id, task => task.Id, (a, b) => Merge(a.Json, b.Json));
            var fields = WithTexts(fresh.Json, old.Json);
            fields["tasks"] = new JsonValue(tasks);
            lacksTexts |= fields["tasks"].Items.Count < fresh.Tasks.Count;
            return new Quest(new JsonValue(fields));
        }

        private JsonValue Merge(JsonValue fresh, JsonValue old) => new(WithTexts(fresh, old));

        // Gives a quest, task or part of the progress view the texts that it had before.
        private Dictionary<string, JsonValue> WithTexts(JsonValue fresh, JsonValue old)
        {
            var fields = fresh.Fields.ToDictionary(field => field.Key, field => field.Value);
            foreach (var name in Texts.Where(old.Fields.ContainsKey))
            {
                fields.TryAdd(name, old[name]);
            }
            foreach (var name in PartLists.Where(fresh.Fields.ContainsKey))
            {
                if (fresh[name].Items.Count == old[name].Items.Count)
                {
                    fields[name] = new JsonValue(fresh[name].Items.Zip(old[name].Items, Merge));
                }
                else
                {
                    lacksTexts = true;
                }
            }
            return fields;
        }
    }
}
