#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Questd
{
    /// <summary>Reads JSON. .NET Standard has no reader, and those in packages need reflection.</summary>
    internal sealed class JsonParser
    {
        // A catalog has at most 64 levels. The bound keeps any other text from overflowing the stack.
        private const int MaxDepth = 256;

        private readonly string json;
        private readonly StringBuilder buffer = new();
        private int at;

        private JsonParser(string json) => this.json = json;

        private char Next => at < json.Length ? json[at] : '\0';

        public static JsonValue Parse(string json)
        {
            var parser = new JsonParser(json);
            var value = parser.ReadValue(0);
            parser.SkipSpace();
            return parser.at == json.Length ? value : throw parser.Expected("the end");
        }

        private JsonValue ReadValue(int depth)
        {
            if (depth > MaxDepth)
            {
                throw Expected($"at most {MaxDepth} levels");
            }
            SkipSpace();
            return Next switch
            {
                '{' => ReadMap(depth),
                '[' => ReadList(depth),
                '"' => ReadText(),
                't' => ReadWord("true", true),
                'f' => ReadWord("false", false),
                'n' => ReadWord("null", JsonValue.Null),
                _ => ReadNumber(),
            };
        }

        private JsonValue ReadMap(int depth)
        {
            var fields = new Dictionary<string, JsonValue>();
            Need('{');
            while (HasMore('}', fields.Count))
            {
                var name = ReadText();
                Need(':');
                fields[name] = ReadValue(depth + 1);
            }
            return new JsonValue(fields);
        }

        private JsonValue ReadList(int depth)
        {
            var items = new List<JsonValue>();
            Need('[');
            while (HasMore(']', items.Count))
            {
                items.Add(ReadValue(depth + 1));
            }
            return new JsonValue(items);
        }

        private bool HasMore(char closer, int countSoFar)
        {
            SkipSpace();
            if (Take(closer))
            {
                return false;
            }
            if (countSoFar > 0)
            {
                Need(',');
            }
            return true;
        }

        private string ReadText()
        {
            Need('"');
            buffer.Clear();
            while (!Take('"'))
            {
                if (Next < ' ')
                {
                    throw Expected("a closing quote");
                }
                buffer.Append(Take('\\') ? ReadEscape() : json[at++]);
            }
            return buffer.ToString();
        }

        private char ReadEscape()
        {
            var simple = "\"\\/bfnrt".IndexOf(Next);
            if (simple >= 0)
            {
                at++;
                return "\"\\/\b\f\n\r\t"[simple];
            }
            if (!Take('u') || at + 4 > json.Length)
            {
                throw Expected("an escape");
            }
            var code = ushort.Parse(json.AsSpan(at, 4), NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture);
            at += 4;
            return (char)code;
        }

        private JsonValue ReadWord(string word, JsonValue value)
        {
            foreach (var letter in word)
            {
                if (!Take(letter))
                {
                    throw Expected(word);
                }
            }
            return value;
        }

        private JsonValue ReadNumber()
        {
            var start = at;
            Take('-');
            if (!Take('0'))
            {
                SkipDigits();
            }
            if (Take('.'))
            {
                SkipDigits();
            }
            if (Take('e') || Take('E'))
            {
                _ = Take('+') || Take('-');
                SkipDigits();
            }
            return new JsonValue(JsonKind.Number, json[start..at]);
        }

        private void SkipDigits()
        {
            if (Next is < '0' or > '9')
            {
                throw Expected("a value");
            }
            while (Next is >= '0' and <= '9')
            {
                at++;
            }
        }

        private void SkipSpace()
        {
            while (Next is ' ' or '\t' or '\r' or '\n')
            {
                at++;
            }
        }

        private bool Take(char wanted)
        {
            if (Next != wanted)
            {
                return false;
            }
            at++;
            return true;
        }

        private void Need(char wanted)
        {
            SkipSpace();
            if (!Take(wanted))
            {
                throw Expected($"'{wanted}'");
            }
        }

        private FormatException Expected(string what) => new($"Not JSON: expected {what} at character {at}.");
    }
}
