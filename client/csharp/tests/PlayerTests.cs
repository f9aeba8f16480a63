using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using static Questd.Tests.Check;
using static Questd.Tests.World;

namespace Questd.Tests
{
    internal static class PlayerTests
    {
        public static async Task ALostClaimPaysOnce()
        {
            // The task loops, so a retry under another key would claim the next run.
            await Send(Enumerable.Range(0, 5).Select(_ => new GameEvent("lost", "match")).ToArray());
            var loop = new TaskRef(6, 1);
            await Ask("lose-answer");
            var grant = (await Player("lost").ClaimAsync(loop)).Grants.Single();
            Equal(await Ask("is-losing"), "false");
            Equal((await Backend.GetGrantsAsync("lost")).Single().Id, grant.Id);
            await Backend.AckGrantsAsync("lost", new[] { grant.Id });
            await Backend.AckGrantsAsync("lost", Array.Empty<string>());
            Equal((await Backend.GetGrantsAsync("lost")).Count, 0);

            var hasty = new PlayerClient(Proxy, "lost", new() { Token = GameToken, GiveUpAfter = TimeSpan.Zero });
            await Ask("lose-answer");
            var error = await Refused(ErrorCode.Unavailable, hasty.ClaimAsync(loop));
            Equal((await hasty.ClaimAsync(loop, idempotencyKey: error.IdempotencyKey)).Grants.Single().Run, 2);

            var seen = (await QuestOf("lost", 6)).Tasks[0];
            await hasty.ClaimAsync(seen);
            await Refused(ErrorCode.WrongState, hasty.ClaimAsync(seen));
            Equal((await Backend.GetGrantsAsync("lost")).Count, 2);
        }

        public static async Task EveryActionWorks()
        {
            const string id = "a/b ?#%2F+é🐺\"";
            var player = Player(id, language: "de");
            await Send(Wolves(id, 3).Append(new GameEvent(id, "match")).ToArray());
            var quests = (await player.GetLobbyAsync(Filter.Class("daily", "pass"))).Quests;
            Equal(string.Join("|", quests.Select(quest => quest.Name)), "Wölfe jagen 🐺|Pass");
            Equal(quests[0].Meta["icon"].AsString(), "wolf \"grey\"\n");
            var premium = quests[1].Tasks[0];
            Equal((premium.State, premium.CanClaim, premium.BlockedBy[0].Attr), (TaskState.Claimable, false, "level"));
            var badges = await player.GetBadgesAsync();
            Equal((badges.Claimable, badges.ByClass.Single().Key, badges.ByArea["forest"]), (3, "daily", 1));

            Equal((await player.ClaimAllAsync(Filter.Area("forest"))).Single().Player, id);
            Equal((await player.ClaimAllAsync(quest: 3)).Count, 0);
            Equal((await player.GetBoxesAsync()).Single().Amount, 5);
            Equal((await player.OpenBoxAsync("jar")).Single().Item, "gem");
            Equal((await player.AcceptAsync(new TaskRef(6, 2))).Quest.Tasks[1].State, TaskState.Active);
            Equal((await player.AbandonAsync(new TaskRef(6, 2))).Quest.Tasks[1].State, TaskState.Abandoned);
            var choice = (await QuestOf(id, 6)).Tasks[2];
            Equal((await player.ClaimAsync(choice, choice.Options[1].Name)).Grants.Single().Item, "shield");
            var dealt = (await QuestOf(id, 7)).Tasks.Single();
            Equal((await player.RerollAsync(dealt)).Quest.Tasks.Single().Id, 3 - dealt.Id);
            Equal(await Ask("has-compressed"), "true");
        }

        public static async Task ErrorsAreTyped()
        {
            var spy = new SpyTransport();
            var player = Player("erring", spy);
            await Send(Wolves("erring", 3));
            await Refused(ErrorCode.NotFound, player.ClaimAsync(new TaskRef(99, 1)));
            await Refused(ErrorCode.WrongState, player.ClaimAsync(new TaskRef(3, 1)));
            await Refused(ErrorCode.ConditionUnmet, player.ClaimAsync(new TaskRef(2, 1)));
            await Refused(ErrorCode.WrongState, player.ClaimAsync(new TaskRef(1, 1, period: "2020-01-01")));
            Equal(spy.Exchanges.Count, 4);

            Task AskWith(string? token) => new PlayerClient(Proxy, "erring", new() { Token = token }).GetLobbyAsync();
            var others = (await Backend.CreatePlayerTokenAsync("other")).Token;
            await Refused(ErrorCode.Forbidden, AskWith(others));
            await Refused(ErrorCode.Unauthorized, AskWith(null));
            await Refused(ErrorCode.Unauthorized, AskWith(GameToken + "\n"));
            var stranger = new PlayerClient(Proxy, "erring", new() { Token = others });
            await Refused(ErrorCode.Forbidden, new LiveLobby(stranger).RunAsync());

            Throws<ArgumentException>(() => new PlayerClient("localhost:7480", "ann"));
            Throws<ArgumentException>(() => new PlayerClient(Proxy, ".."));
            Throws<ArgumentException>(() => new PlayerClient(Proxy, "\ud83d"));
            Throws<ArgumentException>(() => new PlayerClient(Proxy, "a", new() { GiveUpAfter = TimeSpan.FromDays(1) }));
            Throws<ArgumentException>(() => player.ClaimAllAsync(idempotencyKey: "é"));
            Throws<ArgumentException>(() => Filter.Class());
        }

        public static async Task TriesEndAndCanBeCancelled()
        {
            var waits = new List<TimeSpan>();
            var never = new TaskCompletionSource<TransportResponse>().Task;
            var scripted = new Queue<Task<TransportResponse>>(
                new[] { Answer(429, "", retryAfter: "7"), Answer(200, "<html>"), never });
            var spy = new SpyTransport
            {
                OnAnswer = (_, response) => scripted.TryDequeue(out var next) ? next : Task.FromResult(response),
                Warp = time =>
                {
                    waits.Add(time);
                    var isTimeout = time == new ClientOptions().Timeout;
                    return isTimeout && scripted.Count != 1 ? time : TimeSpan.FromMilliseconds(isTimeout ? 300 : 1);
                },
            };
            var player = new PlayerClient(Proxy, "patient", new() { Token = GameToken, Transport = spy });
            Equal((await player.GetBadgesAsync()).Claimable, 0);
            Equal(scripted.Count, 0);
            That(waits.Any(wait => wait.Seconds == 7), "Retry-After is honoured");

            await Ask("cut");
            var brief = new ClientOptions { Token = GameToken, GiveUpAfter = TimeSpan.FromMilliseconds(300) };
            await Refused(ErrorCode.Unavailable, new PlayerClient(Proxy, "patient", brief).GetLobbyAsync());
            using var cancel = new CancellationTokenSource(200);
            await Fails<OperationCanceledException>(Player("patient").GetLobbyAsync(cancel: cancel.Token));
            await Ask("mend");
        }

        public static async Task TokensAreRefreshed()
        {
            var fetches = 0;
            async Task<string> GetToken(CancellationToken cancel)
            {
                GameLoop.CheckThread();
                return ++fetches switch
                {
                    1 => throw new InvalidOperationException("The game's server is down."),
                    2 => "expired",
                    _ => (await Backend.CreatePlayerTokenAsync("fresh", cancel: cancel)).Token,
                };
            }
            var player = new PlayerClient(Proxy, "fresh", new() { GetToken = GetToken });
            await player.GetBoxesAsync();
            await player.GetBoxesAsync();
            Equal(fetches, 3);

            fetches = 1;
            player = new PlayerClient(Proxy, "fresh", new() { GetToken = GetToken });
            await Task.WhenAll(Enumerable.Range(0, 5).Select(_ => player.GetBoxesAsync()));
            Equal(fetches, 3);

            player = new PlayerClient(Proxy, "fresh", new() { GetToken = _ => Task.FromResult("always-wrong") });
            await Refused(ErrorCode.Unauthorized, player.GetBoxesAsync());
            var signedOut = new QuestdException(ErrorCode.Forbidden, "Signed out.");
            player = new PlayerClient(Proxy, "fresh", new() { GetToken = _ => throw signedOut });
            await Refused(ErrorCode.Forbidden, player.GetBoxesAsync());
        }

        private static Task<TransportResponse> Answer(int status, string body, string retryAfter = "")
        {
            var headers = new Dictionary<string, string> { ["retry-after"] = retryAfter };
            return Task.FromResult(new TransportResponse(status, headers, Encoding.UTF8.GetBytes(body)));
        }
    }
}
