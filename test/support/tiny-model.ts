// Writes a GGUF model whose weights are seeded noise, with a bias towards ending what it has begun.
// It lets a real server decode, and knows nothing.
import { writeFileSync } from "node:fs";
import { seededRandom } from "../../src/stats/random.ts";

const WIDTH = 32;
const ALIGNMENT = 32;
const CHATML =
  "{% for message in messages %}<|im_start|>{{ message.role }}\n{{ message.content }}<|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

const bytesOf = (array) => Buffer.from(array.buffer);
const u32 = (value) => bytesOf(Uint32Array.of(value));
const u64 = (value) => bytesOf(BigUint64Array.of(BigInt(value)));
const f32 = (value) => bytesOf(Float32Array.of(value));
const bool = (value) => Buffer.of(Number(value));
const text = (value) => Buffer.concat([u64(Buffer.byteLength(value)), Buffer.from(value)]);

/** GGUF's number for each type of value, and how it is written. */
const TYPES = { u32: [4, u32], i32: [5, u32], f32: [6, f32], bool: [7, bool], text: [8, text] };
const ARRAY = 9;

function field(key, type, value) {
  const [code, write] = TYPES[type];
  const typed = Array.isArray(value)
    ? [u32(ARRAY), u32(code), u64(value.length), ...value.map(write)]
    : [u32(code), write(value)];
  return Buffer.concat([text(key), ...typed]);
}

const KINDS = { normal: 1, unknown: 2, control: 3, byte: 6 };
const TOKENS = [
  ["<unk>", KINDS.unknown],
  ["<s>", KINDS.control],
  ["<|im_end|>", KINDS.control],
  ["<|im_start|>", KINDS.control],
  ["▁", KINDS.normal],
  ...Array.from({ length: 256 }, (_, byte) => [
    `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`,
    KINDS.byte,
  ]),
];

/** Left to chance, a string or a number would never end. Most favoured first: numbers are 8. */
const FAVOURED = ["<|im_end|>", ...[...'"],}8'].map((mark) => TOKENS[5 + mark.charCodeAt(0)][0])];

function tensors() {
  const random = seededRandom(1);
  const noise = () => (random() - 0.5) / 50;
  const square = [WIDTH, WIDTH];
  const favour = (token) => {
    const rank = FAVOURED.indexOf(TOKENS[token][0]);
    return rank < 0 ? 0 : FAVOURED.length - rank;
  };
  // Every embedding has a constant first component, which the output layer uses as a bias.
  const biased = (bias) => (index) => (index % WIDTH === 0 ? bias(index / WIDTH) : noise());
  return [
    ["token_embd", [WIDTH, TOKENS.length], biased(() => 1)],
    ["output", [WIDTH, TOKENS.length], biased(favour)],
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => [name, [WIDTH], () => 1]),
    ...["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"].map(
      (name) => [`blk.0.${name}`, square, noise],
    ),
  ].map(([name, shape, weight]) => {
    const length = shape.reduce((product, size) => product * size);
    return { name, shape, data: bytesOf(Float32Array.from({ length }, (_, at) => weight(at))) };
  });
}

export function writeTinyModel(path) {
  const fields = [
    field("general.architecture", "text", "llama"),
    field("llama.context_length", "u32", 32_768),
    field("llama.embedding_length", "u32", WIDTH),
    field("llama.feed_forward_length", "u32", WIDTH),
    field("llama.block_count", "u32", 1),
    field("llama.attention.head_count", "u32", 1),
    field("llama.attention.layer_norm_rms_epsilon", "f32", 1e-5),
    field("tokenizer.ggml.model", "text", "llama"),
    field(
      "tokenizer.ggml.tokens",
      "text",
      TOKENS.map(([token]) => token),
    ),
    field(
      "tokenizer.ggml.token_type",
      "i32",
      TOKENS.map(([, kind]) => kind),
    ),
    field("tokenizer.ggml.add_space_prefix", "bool", false),
    field("tokenizer.chat_template", "text", CHATML),
  ];
  const all = tensors();
  let offset = 0;
  const index = all.map(({ name, shape, data }) => {
    const entry = [
      text(`${name}.weight`),
      u32(shape.length),
      ...shape.map(u64),
      u32(0),
      u64(offset),
    ];
    offset += data.length;
    return Buffer.concat(entry);
  });
  const start = [Buffer.from("GGUF"), u32(3), u64(all.length), u64(fields.length)];
  const head = Buffer.concat([...start, ...fields, ...index]);
  const padding = Buffer.alloc((ALIGNMENT - (head.length % ALIGNMENT)) % ALIGNMENT);
  writeFileSync(path, Buffer.concat([head, padding, ...all.map(({ data }) => data)]));
}
