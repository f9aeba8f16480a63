#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Text;

namespace Questd
{
    /// <summary>Reads server-sent events from pieces that may be cut anywhere.</summary>
    internal sealed class EventStreamReader
    {
        private const int MaxEventBytes = 32 << 20;

        private readonly Action opened;
        private readonly Action<string> received;
        private readonly List<byte> line = new();
        private readonly StringBuilder data = new();
        private bool isOpen;

        public EventStreamReader(Action opened, Action<string> received)
        {
            this.opened = opened;
            this.received = received;
        }

        public void Read(ArraySegment<byte> piece)
        {
            if (line.Count + data.Length + piece.Count > MaxEventBytes)
            {
                throw new InvalidDataException($"A notice has over {MaxEventBytes} bytes.");
            }
            foreach (var next in piece)
            {
                if (next == '\n')
                {
                    ReadLine(Encoding.UTF8.GetString(line.ToArray()).TrimEnd('\r'));
                    line.Clear();
                }
                else
                {
                    line.Add(next);
                }
            }
        }

        private void ReadLine(string text)
        {
            if (text.StartsWith(':') && !isOpen)
            {
                isOpen = true;
                opened();
            }
            else if (text.StartsWith("data:", StringComparison.Ordinal))
            {
                data.Append(text.AsSpan("data:".Length)).Append('\n');
            }
            else if (text == "" && data.Length > 0)
            {
                received(data.ToString());
                data.Clear();
            }
        }
    }
}
