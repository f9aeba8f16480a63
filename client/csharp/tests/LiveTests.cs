using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Text;
using System.Threading.Tasks;
using static Questd.Tests.Check;
using static Questd.Tests.World;

namespace Questd.Tests
{
    internal static class LiveTests
    {
        private static readonly string Catalog = File.ReadAllText(Setting("CATALOG"));

        public static async Task NoticesShowAtOnceWithTheirTexts()
        {
            var spy = new SpyTransport();
            await Send(Wolves("live", 1));
            await using var screen = await Screen.Open("live", spy, "de");
            // From here on no sync is answered, so only notices and the claim's answer can change the copy.
            var never = new TaskCompletionSource<TransportResponse>().Task;
            spy.OnAnswer = (request, response) => request.Method == "GET" ? never : Task.FromResult(response);
            var untouched = screen.Quest(3);
            var notices = new List<Notice>();
            screen.Lobby.Noticed += notices.Add;

            await Send(Wolves("live", 2));
            await screen.Matches();
            var task = screen.Quest(1).Tasks[0];
            Equal((task.Name, task.CanClaim, screen.Lobby.Badges.ByClass["daily"]), ("Three wolves", true, 1));
            That(ReferenceEquals(untouched, screen.Quest(3)), "an unchanged quest stays the same object");

            await screen.Player.ClaimAsync(task);
            await Eventually("the grant is noticed", () => notices.Any(notice => notice.Grants.Count == 1));
            spy.MuteStream();
            await screen.Player.AcceptAsync(screen.Quest(6).Tasks[1]);
            await screen.Matches();
            Equal(screen.Lobby.Badges.Claimable, 0);
        }

        public static async Task CatchesUpAfterEveryMishap()
        {
            var spy = new SpyTransport { Warp = ShortenPauses };
            await using var screen = await Screen.Open("hardy", spy);
            var dailySpy = new SpyTransport { Warp = ShortenPauses };
            await using var daily = await Screen.Open("hardy", dailySpy, only: "daily");
            async Task Step(params GameEvent[] events)
            {
                await Send(events);
                await screen.Matches();
                await daily.Matches();
            }

            await Step(new GameEvent("hardy", "secret"));
            await screen.Player.RerollAsync(screen.Quest(7).Tasks[0]);
            await Step(Wolves("hardy", 1));

            await Ask("cut");
            await Eventually("the loss shows", () => !screen.Lobby.IsConnected && screen.Failures > 0);
            await Send(new GameEvent("hardy", "level") { Value = 10 });
            await Ask("mend");
            await Step();
            Equal(screen.Quest(5).State, QuestState.Active);

            await Ask("restart");
            await Step(Wolves("hardy", 2));
            await screen.Player.ClaimAllAsync();
            await Step();
            var answers = spy.Exchanges.Where(one => one.Request.Method == "GET" && one.Response.Status == 200).Skip(1);
            That(answers.All(one => one.Request.Url.Contains("since=")), "only changes are asked for");

            var first = "quests:\n  - {id: 8, tasks: [{id: 1, complete: {when: {count: kill, at_least: 9}}}]}\n";
            await Publish(Catalog.Replace("Three wolves", "A pack").Replace("quests:\n", first));
            await Step(Wolves("hardy", 1));
            Equal((screen.Lobby.Quests[0].Id, screen.Quest(1).Tasks[0].Name), (8u, "A pack"));

            await Publish(Catalog);
            await Operate(HttpMethod.Delete, "/v1/admin/players/hardy");
            await Step(Wolves("hardy", 1));
            That(screen.Lobby.Quests.All(quest => quest.Id is not (4 or 8)), "quests go");

            spy.Exchanges.Clear();
            await Eventually("an unchanged lobby is a 304", () =>
            {
                screen.Lobby.Refresh();
                return spy.Exchanges.Any(one => one.Response.Status == 304);
            });
            await screen.Matches();
        }

        public static async Task ALateAnswerUndoesNoNotice()
        {
            var spy = new SpyTransport();
            await using var screen = await Screen.Open("late", spy);
            var held = new Queue<Action>();
            spy.OnAnswer = (_, response) =>
            {
                var answer = new TaskCompletionSource<TransportResponse>();
                held.Enqueue(() => answer.SetResult(response));
                return answer.Task;
            };
            screen.Lobby.Refresh();
            await Eventually("an answer is on its way", () => held.Count == 1);
            await Send(Wolves("late", 2));
            await Eventually("the notice overtakes it", () => screen.Quest(1).Tasks[0].Progress == 2);

            screen.Lobby.Refresh();
            held.Dequeue()();
            await Eventually("the next sync begins", () => held.Count == 1);
            Equal(screen.Quest(1).Tasks[0].Progress, 2);
        }

        public static async Task FollowsTheServersClock()
        {
            await using (var screen = await Screen.Open("timely", new SpyTransport()))
            {
                var start = DateTimeOffset.FromUnixTimeSeconds(DateTimeOffset.UtcNow.ToUnixTimeSeconds() + 2);
                await Publish(Catalog.Replace("name: Hoard", $"window: {{from: {start:s}Z, preview: 1d}}"));
                screen.Lobby.Refresh();
                await Eventually("the new catalog shows", () => screen.Quest(3).Name == "");
                // No notice comes for time passing.
                await Eventually("the window opens", () => screen.Quest(3).State == QuestState.Active);
                Equal(screen.Lobby.TimeUntil(start), TimeSpan.Zero);
                await Publish(Catalog);
            }

            // The device is years behind this server, which says so in a lobby and then in a 304.
            var serverTime = new DateTimeOffset(2100, 1, 1, 0, 0, 0, TimeSpan.Zero);
            var spy = new SpyTransport();
            spy.OnAnswer = (_, real) =>
            {
                var headers = new Dictionary<string, string> { ["Date"] = $"{serverTime:r}", ["ETag"] = "\"1\"" };
                var body = Encoding.UTF8.GetBytes($@"{{""now"":""{serverTime:s}Z"",""cursor"":""x"",""quests"":[]}}");
                return Task.FromResult(new TransportResponse(serverTime.Year == 2100 ? 200 : 304, headers, body));
            };
            await using var ahead = await Screen.Open("timely", spy);
            That(ahead.Lobby.TimeUntil(serverTime.AddDays(1))?.TotalHours is > 23 and <= 24, "a day is left");
            Equal(ahead.Lobby.TimeUntil(null), null);
            serverTime = serverTime.AddYears(1);
            ahead.Lobby.Refresh();
            await Eventually("the Date header sets the clock", () => ahead.Lobby.Now.Year == 2101);
        }

        public static async Task OutlivesTokensSilenceAndHandlers()
        {
            var tokens = 0;
            var spy = new SpyTransport { Warp = time => time.TotalSeconds == 25 ? time / 100 : ShortenPauses(time) };
            var player = new PlayerClient(Proxy, "lasting", new ClientOptions
            {
                GetToken = async cancel =>
                {
                    GameLoop.CheckThread();
                    var life = TimeSpan.FromSeconds(++tokens == 1 ? 1 : 900);
                    return (await Backend.CreatePlayerTokenAsync("lasting", life, cancel)).Token;
                },
            });
            await using (var screen = await Screen.Open("lasting", player))
            {
                await Eventually("the stream has a new token", () => tokens == 2 && screen.Lobby.IsConnected);
                screen.Lobby.Noticed += _ => throw new InvalidDataException("The game's own fault.");
                await Eventually("the context reports the handler's fault", () =>
                {
                    _ = Send(Wolves("lasting", 1));
                    return !GameLoop.Thrown.IsEmpty;
                });
                await Send(new GameEvent("lasting", "secret"));
                await Eventually("the copy lives on", () => screen.Lobby.Quests.Any(quest => quest.Id == 4));
            }
            That(GameLoop.Thrown.All(error => error is InvalidDataException), "nothing else was thrown");
            GameLoop.Thrown.Clear();

            await using var silent = await Screen.Open("silent", spy);
            spy.MuteStream();
            await Send(Wolves("silent", 1));
            await silent.Matches();
        }

        // Those before a retry and after a notice, but not timeouts or the poll.
        private static TimeSpan ShortenPauses(TimeSpan time) => time.TotalSeconds is > 0.5 and < 13 ? time / 20 : time;

        private static Task<JsonValue> Publish(string catalog) => Operate(HttpMethod.Put, "/v1/admin/catalog", catalog);
    }
}
