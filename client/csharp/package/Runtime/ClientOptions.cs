#nullable enable
using System;
using System.Threading;
using System.Threading.Tasks;

namespace Questd
{
    /// <summary>Settings of either client, which copies them when it is made.</summary>
    public sealed class ClientOptions
    {
        /// <summary>A token that does not change.</summary>
        public string? Token { get; set; }

        /// <summary>
        /// Fetches a token, in place of <see cref="Token"/>: at first, and whenever questd refuses the last one.
        /// If it throws it is tried again; to stop that, throw a <see cref="QuestdException"/> that is not transient.
        /// </summary>
        public Func<CancellationToken, Task<string>>? GetToken { get; set; }

        /// <summary>The language of names and descriptions, such as <c>de</c>. The default is the catalog's.</summary>
        public string? Language { get; set; }

        /// <summary>How long one try may take.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(15);

        /// <summary>How long a request is tried again. Keep it below the catalog's shortest <c>dedupe</c>.</summary>
        public TimeSpan GiveUpAfter { get; set; } = TimeSpan.FromMinutes(2);

        /// <summary>The default is an <see cref="HttpTransport"/>.</summary>
        public ITransport? Transport { get; set; }

        internal ClientOptions CheckedCopy()
        {
            // After a day questd has forgotten the request's key, and a repeat would count twice.
            var day = TimeSpan.FromDays(1);
            if (GiveUpAfter < TimeSpan.Zero || GiveUpAfter >= day)
            {
                throw new ArgumentException($"GiveUpAfter is {GiveUpAfter}; it must be from zero to under a day.");
            }
            if (Timeout <= TimeSpan.Zero || Timeout >= day)
            {
                throw new ArgumentException($"Timeout is {Timeout}; it must be positive and under a day.");
            }
            if (Token != null && GetToken != null)
            {
                throw new ArgumentException("Give Token or GetToken, not both.");
            }
            return (ClientOptions)MemberwiseClone();
        }
    }
}
