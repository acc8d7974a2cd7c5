// Models in the format of Transformers whose weights are seeded noise. They know nothing.
import { seededRandom } from "../../src/stats/random.ts";

const WIDTH = 64;
const HEADS = 4;
const SHARED_HEADS = 2;
/** Not a multiple of 32, so that one matrix is left unquantized. */
const INNER_WIDTH = 80;
const VOCABULARY = 264;

const VARIANTS = {
  llama3: {
    dtype: "F32",
    digits: String.raw`\p{N}{1,3}`,
    config: {
      architectures: ["LlamaForCausalLM"],
      model_type: "llama",
      rope_scaling: {
        rope_type: "llama3",
        factor: 32,
        low_freq_factor: 1,
        high_freq_factor: 4,
        original_max_position_embeddings: 16,
      },
    },
  },
  qwen2: {
    dtype: "BF16",
    digits: String.raw`\p{N}`,
    config: { architectures: ["Qwen2ForCausalLM"], model_type: "qwen2" },
  },
  qwen3: {
    dtype: "F16",
    digits: String.raw`\p{N}`,
    config: {
      architectures: ["Qwen3ForCausalLM"],
      model_type: "qwen3",
      head_dim: 32,
      tie_word_embeddings: true,
    },
  },
  smollm3: {
    dtype: "BF16",
    digits: String.raw`\p{N}{1,3}`,
    config: {
      architectures: ["SmolLM3ForCausalLM"],
      model_type: "smollm3",
      // The fourth is the first that has no positions.
      num_hidden_layers: 4,
      no_rope_layers: [1, 1, 1, 0],
      pad_token_id: null,
      tie_word_embeddings: true,
    },
  },
};

/** For multiples of 1/256 below 1, which each type holds exactly. */
const ENCODERS = {
  F32: (values) => Float32Array.from(values),
  BF16: (values) => Uint16Array.from(float32Bits(values), (bits) => bits >>> 16),
  F16: (values) =>
    Uint16Array.from(float32Bits(values), (bits) =>
      bits ? ((bits >>> 16) & 0x8000) | (((bits & 0x7fffffff) >>> 13) - (112 << 10)) : 0,
    ),
};
const float32Bits = (values) => new Uint32Array(Float32Array.from(values).buffer);

function shapes(config) {
  const { model_type: type, head_dim: head = WIDTH / HEADS, tie_word_embeddings: tied } = config;
  const [queries, keys] = [HEADS * head, SHARED_HEADS * head];
  const layer = {
    "input_layernorm.weight": [WIDTH],
    "post_attention_layernorm.weight": [WIDTH],
    "self_attn.q_proj.weight": [queries, WIDTH],
    "self_attn.k_proj.weight": [keys, WIDTH],
    "self_attn.v_proj.weight": [keys, WIDTH],
    "self_attn.o_proj.weight": [WIDTH, queries],
    "mlp.gate_proj.weight": [INNER_WIDTH, WIDTH],
    "mlp.up_proj.weight": [INNER_WIDTH, WIDTH],
    "mlp.down_proj.weight": [WIDTH, INNER_WIDTH],
    ...(type === "qwen2" && {
      "self_attn.q_proj.bias": [queries],
      "self_attn.k_proj.bias": [keys],
      "self_attn.v_proj.bias": [keys],
    }),
    ...(type === "qwen3" && {
      "self_attn.q_norm.weight": [head],
      "self_attn.k_norm.weight": [head],
    }),
  };
  return [
    ["model.embed_tokens.weight", [VOCABULARY, WIDTH]],
    ...Array.from({ length: config.num_hidden_layers ?? 1 }, (_, at) =>
      Object.entries(layer).map(([name, shape]) => [`model.layers.${at}.${name}`, shape]),
    ).flat(),
    ["model.norm.weight", [WIDTH]],
    ...(tied ? [] : [["lm_head.weight", [VOCABULARY, WIDTH]]]),
  ];
}

function safetensors({ config, dtype }) {
  const random = seededRandom(1);
  const index = {};
  let offset = 0;
  const data = shapes(config).map(([name, shape]) => {
    const length = shape.reduce((product, size) => product * size);
    const least = name.includes("norm") ? 96 : -80;
    const values = Array.from({ length }, () => (least + Math.floor(random() * 160)) / 256);
    const bytes = Buffer.from(ENCODERS[dtype](values).buffer);
    index[name] = { dtype, shape, data_offsets: [offset, offset + bytes.length] };
    offset += bytes.length;
    return bytes;
  });
  const header = Buffer.from(JSON.stringify(index));
  return Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(header.length)).buffer),
    header,
    ...data,
  ]);
}

function tokenizer({ digits }) {
  // Byte-level BPE writes each byte as one visible character, and these are the 256 that it uses.
  const range = (first, last) =>
    Array.from({ length: last - first + 1 }, (_, at) => String.fromCodePoint(first + at));
  const tokens = [...range(33, 126), ...range(161, 172), ...range(174, 323), "Ġa", "12"];
  const words = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|${digits}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`;
  const plain = { single_word: false, lstrip: false, rstrip: false, normalized: false };
  return {
    added_tokens: [{ id: tokens.length, content: "<|im_end|>", special: true, ...plain }],
    pre_tokenizer: {
      type: "Sequence",
      pretokenizers: [
        { type: "Split", pattern: { Regex: words }, behavior: "Isolated", invert: false },
        { type: "ByteLevel", add_prefix_space: false, trim_offsets: false, use_regex: false },
      ],
    },
    model: {
      type: "BPE",
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
      merges: ["Ġ a", "1 2"],
    },
  };
}

/** A model's files, by name. `changes` go into its config.json. */
export function tinyModel(name, changes = {}) {
  const variant = VARIANTS[name];
  return {
    "config.json": JSON.stringify({
      vocab_size: VOCABULARY,
      max_position_embeddings: 2048,
      hidden_size: WIDTH,
      intermediate_size: INNER_WIDTH,
      num_hidden_layers: 1,
      num_attention_heads: HEADS,
      num_key_value_heads: SHARED_HEADS,
      rms_norm_eps: 1e-5,
      rope_theta: 500,
      ...variant.config,
      ...changes,
    }),
    "tokenizer.json": JSON.stringify(tokenizer(variant)),
    "tokenizer_config.json": JSON.stringify({
      eos_token: "<|im_end|>",
      chat_template: "{% for message in messages %}{{ message.content }}<|im_end|>{% endfor %}",
    }),
    "model.safetensors": safetensors(variant),
  };
}
