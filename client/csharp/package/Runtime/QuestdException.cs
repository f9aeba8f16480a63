#nullable enable
using System;
using System.Collections.Generic;

namespace Questd
{
    /// <summary>A kind of refusal. docs/reference/http.md says what each means.</summary>
    public enum ErrorCode
    {
        /// <summary>A code that is newer than this client, or an answer that is not questd's.</summary>
        Unknown,
        InvalidRequest,
        Unauthorized,
        Forbidden,
        NotFound,
        WrongState,
        ConditionUnmet,
        LimitExceeded,
        TooOld,
        Busy,
        /// <summary>Also a failure of the network.</summary>
        Unavailable,
    }

    /// <summary>A refusal, or a request that the client has given up. Act on <see cref="Code"/>.</summary>
    public sealed class QuestdException : Exception
    {
        public QuestdException(ErrorCode code, string message, Exception? cause = null) : base(message, cause) =>
            Code = code;

        public ErrorCode Code { get; }

        /// <summary>Whether a later try may succeed. If so, this one may have taken effect.</summary>
        public bool IsTransient => Code is ErrorCode.Busy or ErrorCode.Unavailable;

        /// <summary>The request's key. Give it to the same call within a day, and that takes effect once.</summary>
        public string? IdempotencyKey { get; internal set; }

        /// <summary>If not empty, only these players' events failed, and everyone else's were applied.</summary>
        public IReadOnlyList<string> Players { get; private set; } = Array.Empty<string>();

        internal TimeSpan RetryAfter { get; private set; }

        internal static QuestdException From(TransportResponse response)
        {
            var problem = ProblemIn(response);
            var code = problem["code"].Kind == JsonKind.Text ? CodeOf(problem["code"]) : CodeOf(response.Status);
            var detail = problem["detail"].Kind == JsonKind.Text ? problem["detail"].AsString() : null;
            _ = ushort.TryParse(response.Header("Retry-After"), out var seconds);
            return new QuestdException(code, detail ?? $"The answer has status {response.Status}, and is not questd's.")
            {
                Players = problem["players"].AsStrings(),
                RetryAfter = TimeSpan.FromSeconds(seconds),
            };
        }

        internal static ErrorCode CodeOf(JsonValue word) => word.AsString() switch
        {
            "invalid_request" => ErrorCode.InvalidRequest,
            "unauthorized" => ErrorCode.Unauthorized,
            "forbidden" => ErrorCode.Forbidden,
            "not_found" => ErrorCode.NotFound,
            "wrong_state" => ErrorCode.WrongState,
            "condition_unmet" => ErrorCode.ConditionUnmet,
            "limit_exceeded" => ErrorCode.LimitExceeded,
            "too_old" => ErrorCode.TooOld,
            "busy" => ErrorCode.Busy,
            "unavailable" => ErrorCode.Unavailable,
            _ => ErrorCode.Unknown,
        };

        // A proxy in front of questd answers with a status and a page of its own.
        private static ErrorCode CodeOf(int status) => status switch
        {
            401 => ErrorCode.Unauthorized,
            403 => ErrorCode.Forbidden,
            413 => ErrorCode.LimitExceeded,
            429 => ErrorCode.Busy,
            408 or >= 500 => ErrorCode.Unavailable,
            _ => ErrorCode.Unknown,
        };

        private static JsonValue ProblemIn(TransportResponse response)
        {
            if (response.Header("Content-Type")?.Split(';')[0] != "application/problem+json")
            {
                return JsonValue.Null;
            }
            try
            {
                return response.ReadJson();
            }
            catch (FormatException)
            {
                return JsonValue.Null;
            }
        }
    }
}
