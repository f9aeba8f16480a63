#nullable enable
using System;
using System.Collections.Generic;

namespace Questd
{
    /// <summary>Narrows a request to the quests of one of these classes, and of one of these areas.</summary>
    public sealed class Filter
    {
        private readonly string? classes;
        private readonly string? areas;

        public Filter(IEnumerable<string>? classes = null, IEnumerable<string>? areas = null)
        {
            this.classes = Join(classes);
            this.areas = Join(areas);
        }

        internal static Filter None { get; } = new();

        internal bool Narrows => classes != null || areas != null;

        public static Filter Class(params string[] classes) => new(classes);

        public static Filter Area(params string[] areas) => new(areas: areas);

        internal Call AddTo(Call call) => call.Query("class", classes).Query("area", areas);

        private static string? Join(IEnumerable<string>? names)
        {
            var list = names == null ? null : string.Join(",", names);
            // To the server that is no filter, and claim-all would take everything.
            return list != "" ? list : throw new ArgumentException("A filter's list is empty; give null for any.");
        }
    }
}
