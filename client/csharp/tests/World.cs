using System;
using System.Linq;
using System.Net.Http;
using System.Threading.Tasks;

namespace Questd.Tests
{
    /// <summary>The real questd, and the proxy in front of it, that csharp_test.go has started.</summary>
    internal static class World
    {
        private static readonly HttpClient Http = new();

        public static string Proxy { get; } = Setting("PROXY");

        public static string GameToken { get; } = Setting("GAME_TOKEN");

        /// <summary>The game's server, which goes around the proxy.</summary>
        public static ServerClient Backend { get; } = new(Setting("URL"), new ClientOptions { Token = GameToken });

        public static string Setting(string name) => Environment.GetEnvironmentVariable("TEST_" + name)!;

        /// <summary>Has csharp_test.go do something, and returns its reply.</summary>
        public static Task<string> Ask(string order)
        {
            Console.WriteLine("ask " + order);
            return Task.Run(() => Console.ReadLine()!);
        }

        public static PlayerClient Player(string id, ITransport? transport = null, string? language = null) =>
            new(Proxy, id, new ClientOptions
            {
                GetToken = async cancel => (await Backend.CreatePlayerTokenAsync(id, cancel: cancel)).Token,
                Transport = transport,
                Language = language,
            });

        public static GameEvent[] Wolves(string player, int count) => Enumerable.Range(0, count)
            .Select(_ => new GameEvent(player, "kill") { Tags = { ["enemy"] = "wolf" } }).ToArray();

        public static async Task Send(params GameEvent[] events) =>
            Check.Equal((await Backend.SendAsync(events)).Rejected.Count, 0);

        /// <summary>Calls questd as an operator, without the client.</summary>
        public static async Task<JsonValue> Operate(HttpMethod method, string path, string? body = null)
        {
            using var request = new HttpRequestMessage(method, Setting("URL") + path);
            request.Headers.Add("Authorization", "Bearer " + Setting("OPERATOR_TOKEN"));
            request.Content = body == null ? null : new StringContent(body);
            using var response = await Http.SendAsync(request);
            var text = await response.Content.ReadAsStringAsync();
            Check.That(response.IsSuccessStatusCode, $"{path} succeeds: {text}");
            return JsonValue.Parse(text);
        }

        public static async Task<Quest> QuestOf(string player, uint quest) =>
            (await Player(player).GetLobbyAsync()).Quests.Single(one => one.Id == quest);
    }
}
