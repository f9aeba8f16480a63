using System;
using System.Threading.Tasks;
using static Questd.Tests.Check;

namespace Questd.Tests
{
    internal static class JsonTests
    {
        public static Task ReadsAndWritesExactly()
        {
            var json = JsonValue.Parse(@" { ""a"" : [ -9223372036854775808, 1.5e+3, true, null, { } ],
                ""t"": ""\""\\\/\b\f\n\r\t\u00e9\ud83d\udc3a狼"" } ");
            Equal(json["a"].ToString(), "[-9223372036854775808,1.5e+3,true,null,{}]");
            Equal(json["a"].Items[0].AsLong(), long.MinValue);
            Equal(json["a"].Items[1].AsDouble(), 1500);
            Equal(json["t"].AsString(), "\"\\/\b\f\n\r\té🐺狼");
            Equal(json["absent"]["deeper"].AsLong(), null);
            Equal(JsonValue.Parse(json.ToString()), json);
            Equal(JsonValue.Parse(@"{""a"":1,""b"":2}"), JsonValue.Parse(@"{""b"":2,""a"":1}"));
            That(!JsonValue.Parse(@"{""a"":[1]}").Equals(JsonValue.Parse(@"{""a"":[2]}")), "content is compared");
            Equal(((JsonValue)(-0.1)).ToString(), "-0.1");
            Equal(((JsonValue)76561198000000001UL).ToString(), "76561198000000001");
            Throws<FormatException>(() => json["t"].AsLong());
            Throws<FormatException>(() => JsonValue.Parse("9223372036854775808").AsLong());
            Throws<FormatException>(() => JsonValue.Parse("1.5").AsLong());
            Throws<ArgumentException>(() => (JsonValue)double.NaN);
            return Task.CompletedTask;
        }

        public static Task RefusesWhatIsNotJson()
        {
            const string whole = @"{""a"":[1.5e3,""x\u00e9\n"",true,null]}";
            for (var length = 0; length < whole.Length; length++)
            {
                Throws<FormatException>(() => JsonValue.Parse(whole[..length]));
            }
            string[] broken =
            {
                "<html>", "[1,]", "[,1]", "[1 2]", "{1:2}", @"{""a"":1,}", "01", "-", "1.", "1e", "{}x", "nul",
                @"""\x""", @"""\u12g4""", "\"\n\"", new('[', 1_000_000),
            };
            foreach (var text in broken)
            {
                Throws<FormatException>(() => JsonValue.Parse(text));
            }
            return Task.CompletedTask;
        }
    }
}
