import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

type Scalar = "string" | "bytes" | "bool" | "int";

/** A message's fields: name to `[number, type]`, with `"repeated"` after those that are. */
export interface Message {
  readonly [name: string]: readonly [number: number, type: Scalar | Message, repeated?: "repeated"];
}

type ValueOf<T> = T extends Message
  ? Decoded<T>
  : { string: string; bytes: Uint8Array; bool: boolean; int: number }[T & Scalar];

/** Fields that were not sent are absent, since for some, such as a path's index 0, that differs from zero. */
export type Decoded<M extends Message> = {
  -readonly [Name in keyof M]?: M[Name][2] extends "repeated" ? ValueOf<M[Name][1]>[] : ValueOf<M[Name][1]>;
};

export function encodeMessage<M extends Message>(message: M, data: Decoded<M>): Uint8Array {
  const writer = new BinaryWriter();
  write(writer, message, data);
  return writer.finish();
}

function write(writer: BinaryWriter, message: Message, data: Record<string, unknown>): void {
  for (const name in data) {
    const field = message[name];
    if (field === undefined || data[name] === undefined) continue;
    const [number, type, repeated] = field;
    for (const value of (repeated ? data[name] : [data[name]]) as never[]) {
      writer.tag(number, type === "bool" || type === "int" ? WireType.Varint : WireType.LengthDelimited);
      if (type === "int") writer.int64(value);
      else if (typeof type === "string") writer[type](value);
      else {
        write(writer.fork(), type, value);
        writer.join();
      }
    }
  }
}

export function decodeMessage<M extends Message>(message: M, bytes: Uint8Array): Decoded<M> {
  return read(new BinaryReader(bytes), message, bytes.length) as Decoded<M>;
}

const namesByNumber = new WeakMap<Message, Map<number, string>>();

function read(reader: BinaryReader, message: Message, end: number): object {
  let names = namesByNumber.get(message);
  if (!names) {
    names = new Map(Object.entries(message).map(([name, [number]]) => [number, name]));
    namesByNumber.set(message, names);
  }
  const data: Record<string, unknown> = {};
  while (reader.pos < end) {
    const [number, wireType] = reader.tag();
    const name = names.get(number) ?? "";
    const [, type, repeated] = message[name] ?? [];
    if (type === undefined) {
      reader.skip(wireType, number);
      continue;
    }
    let value: unknown;
    if (type === "int") value = Number(reader.int64());
    else if (typeof type === "string") value = reader[type]();
    else value = read(reader, type, reader.uint32() + reader.pos);
    if (!repeated) data[name] = value;
    else if (data[name]) (data[name] as unknown[]).push(value);
    else data[name] = [value];
  }
  return data;
}
