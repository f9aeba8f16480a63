using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Threading.Tasks;
using static Questd.Tests.Check;
using static Questd.Tests.World;

namespace Questd.Tests
{
    internal static class ServerTests
    {
        private const long Big = (1L << 53) + 1;

        public static async Task UnsetFieldsAreNotSent()
        {
            var spy = new SpyTransport();
            var server = new ServerClient(Proxy, new ClientOptions { Token = GameToken, Transport = spy });
            async Task<string> BodyOf(GameEvent one)
            {
                Equal((await server.SendAsync(new[] { one })).Applied, 1);
                return Encoding.UTF8.GetString(spy.Exchanges[^1].Request.Body!);
            }
            var zero = await BodyOf(new("u", "level") { Value = 0 });
            Equal(zero, @"[{""player"":""u"",""attr"":""level"",""value"":0}]");
            await BodyOf(new("u", "level") { Delta = 9, Time = DateTimeOffset.UtcNow.ToOffset(TimeSpan.FromHours(8)) });
            await BodyOf(new("u", "level") { Delta = -3, Tags = { ["a"] = 0.5, ["b"] = false, ["c"] = null } });
            Equal(await BodyOf(new("u", "level")), @"[{""player"":""u"",""attr"":""level""}]");
            Equal((await QuestOf("u", 5)).LockedBy.Single().Progress, 7);

            await server.PatchProfileAsync("u", new Dictionary<string, JsonValue?> { ["id"] = Big, ["guild"] = "x" });
            var profile = await server.PatchProfileAsync("u", new Dictionary<string, JsonValue?> { ["guild"] = null });
            Equal(profile.ToString(), @"{""id"":9007199254740993}");
        }

        public static async Task BatchesCountOnce()
        {
            var server = new ServerClient(Proxy, new ClientOptions { Token = GameToken });
            var named = Enumerable.Range(0, 200).Select(i => new GameEvent("batch", "kill") { Id = $"k{i}" }).ToArray();
            Equal((await server.SendAsync(named)).Applied, 200);
            Equal((await server.SendAsync(named)).Duplicate, 200);

            await Ask("lose-answer");
            Equal((await server.SendAsync(Wolves("batch", 2))).Duplicate, 2);
            Equal((await QuestOf("batch", 1)).Tasks[1].Parts[0].Progress, 202);

            var mixed = Wolves("batch", 1).Append(new GameEvent("", "kill")).Append(new GameEvent("batch", "kil"));
            var result = await server.SendAsync(mixed, returnChanges: true);
            Equal((result.Applied, result.Ignored, result.Undeclared.Single()), (1, 1, "kil"));
            Equal((result.Rejected.Single().Index, result.Rejected[0].Code), (1, ErrorCode.InvalidRequest));
            var moved = result.Changes.Single().Tasks.Single(task => task.Quest == 1 && task.Task == 1);
            Equal((moved.Before, moved.After, moved.Was, moved.State), (2, 3, TaskState.Active, TaskState.Claimable));

            Equal((await server.SendAsync(Array.Empty<GameEvent>())).Applied, 0);
            var huge = new GameEvent("batch", "kill") { Id = new string('x', 16 << 20) };
            await Refused(ErrorCode.LimitExceeded, server.SendAsync(new[] { huge }));
        }

        public static async Task Int64StaysExact()
        {
            await Send(new GameEvent("rich", "gold") { Delta = Big, Tags = { ["vault"] = Big } });
            await Send(new GameEvent("rich", "gold") { Delta = 1, Tags = { ["vault"] = Big - 1 } });
            var task = (await QuestOf("rich", 3)).Tasks[0];
            Equal((task.Progress, task.Target, task.Rewards[0].Amount), (Big, Big + 2, Big));
            Equal((await QuestOf("rich", 1)).Meta["big"].AsLong(), Big);

            await Send(new GameEvent("rich", "gold") { Delta = 2, Tags = { ["vault"] = Big } });
            Equal((await Player("rich").ClaimAsync(task)).Grants.Single().Amount, Big);
        }

        public static async Task OnlySignedRewardsVerify()
        {
            await Send(Wolves("paid", 3));
            var grant = (await Player("paid").ClaimAsync(new TaskRef(1, 1))).Grants.Single();
            var posted = JsonValue.Parse(await Ask("delivery " + grant.Id));
            var body = Convert.FromBase64String(posted["body"].AsString()!);
            string? Header(string name) => posted[name].AsString();

            // questd signs with both secrets, as during a change of them.
            var secrets = new[] { Setting("SECRET"), Setting("OLD_SECRET"), "whsec_b3RoZXI= " + Setting("SECRET") };
            foreach (var secret in secrets)
            {
                var got = new WebhookVerifier(secret).Verify(Header, body).Grants.Single(one => one.Id == grant.Id);
                Equal((got.Player, got.Item, got.Amount, got.Time), ("paid", "gold", 100, grant.Time));
            }

            static void Forged(Func<Delivery> verify) =>
                Equal(Throws<QuestdException>(verify).Code, ErrorCode.Unauthorized);
            var verifier = new WebhookVerifier(Setting("SECRET"));
            var richer = Encoding.UTF8.GetBytes(Encoding.UTF8.GetString(body).Replace(":100", ":900"));
            Forged(() => verifier.Verify(Header, richer));
            Forged(() => new WebhookVerifier("another secret").Verify(Header, body));
            Forged(() => verifier.Verify(Header, body, DateTimeOffset.UtcNow.AddMinutes(10)));
            Forged(() => verifier.Verify(Header, body, DateTimeOffset.UtcNow.AddMinutes(-10)));
            foreach (var changed in new[] { "webhook-id", "webhook-timestamp", "webhook-signature" })
            {
                Forged(() => verifier.Verify(name => name == changed ? null : Header(name), body));
                Forged(() => verifier.Verify(name => name == changed ? "0" + Header(name) : Header(name), body));
            }
            foreach (var secret in new[] { null!, "", "whsec_", "whsec_!" })
            {
                Throws<ArgumentException>(() => new WebhookVerifier(secret));
            }
        }
    }
}
