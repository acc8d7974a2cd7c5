// How a Transformers model's settings and tensors are named and laid out in llama.cpp.
import { z } from "zod";
import { cannotConvert, readModelFile } from "./files.ts";
import { type Metadata, type Tensor, typed, weightCount } from "./gguf.ts";

const ARCHITECTURES: Record<string, string> = {
  LlamaForCausalLM: "llama",
  Qwen2ForCausalLM: "qwen2",
  Qwen3ForCausalLM: "qwen3",
  SmolLM3ForCausalLM: "smollm3",
};
const ROTATES_NEIGHBOURS = ["llama", "smollm3"];
/** llama.cpp gives every fourth layer of SmolLM3 no positions, whatever the model's file says. */
const POSITIONLESS_EVERY = 4;

const TENSOR_NAMES: Record<string, string> = {
  embed_tokens: "token_embd",
  norm: "output_norm",
  lm_head: "output",
  input_layernorm: "attn_norm",
  post_attention_layernorm: "ffn_norm",
  "self_attn.q_proj": "attn_q",
  "self_attn.k_proj": "attn_k",
  "self_attn.v_proj": "attn_v",
  "self_attn.o_proj": "attn_output",
  "self_attn.q_norm": "attn_q_norm",
  "self_attn.k_norm": "attn_k_norm",
  "mlp.gate_proj": "ffn_gate",
  "mlp.up_proj": "ffn_up",
  "mlp.down_proj": "ffn_down",
};

const count = z.int().positive();
const Rope = z.object({
  rope_type: z.string().optional(),
  type: z.string().optional(),
  rope_theta: z.number().optional(),
  factor: z.number().default(8),
  low_freq_factor: z.number().default(1),
  high_freq_factor: z.number().default(4),
  original_max_position_embeddings: count.default(8192),
});
const Config = z.object({
  vocab_size: count,
  max_position_embeddings: count,
  hidden_size: count,
  intermediate_size: count,
  num_hidden_layers: count,
  num_attention_heads: count,
  num_key_value_heads: count.nullish(),
  head_dim: count.nullish(),
  hidden_act: z.literal("silu").optional(),
  use_sliding_window: z.literal(false).optional(),
  rms_norm_eps: z.number(),
  rope_theta: z.number().default(10_000),
  rope_scaling: Rope.nullish(),
  // Transformers 5 writes this in place of the two above.
  rope_parameters: Rope.nullish(),
  no_rope_layer_interval: count.default(POSITIONLESS_EVERY),
  no_rope_layers: z.array(z.int()).nullish(),
  tie_word_embeddings: z.boolean().default(false),
});

interface Architecture {
  vocabularySize: number;
  metadata: Metadata;
  arrange(tensors: Tensor[]): Tensor[];
}

export function readArchitecture(folder: string): Architecture {
  const name = architectureName(folder);
  const config = readModelFile(folder, "config.json", Config);
  const headSize = config.head_dim ?? config.hidden_size / config.num_attention_heads;
  const rope = config.rope_parameters ?? config.rope_scaling;
  const ropeBase = rope?.rope_theta ?? config.rope_theta;
  const ropeType = rope?.rope_type ?? rope?.type ?? "default";
  const stretched = name === "llama" && ropeType === "llama3";
  if (ropeType !== "default" && !stretched) {
    throw cannotConvert(`it scales positions by the method "${ropeType}"`);
  }
  if (name === "smollm3" && !hasUsualPositionlessLayers(config)) {
    throw cannotConvert("its layers without positions are not every fourth");
  }
  const settings: Metadata = {
    context_length: typed.u32(config.max_position_embeddings),
    embedding_length: typed.u32(config.hidden_size),
    feed_forward_length: typed.u32(config.intermediate_size),
    block_count: typed.u32(config.num_hidden_layers),
    "attention.head_count": typed.u32(config.num_attention_heads),
    "attention.head_count_kv": typed.u32(config.num_key_value_heads ?? config.num_attention_heads),
    "attention.key_length": typed.u32(headSize),
    "attention.value_length": typed.u32(headSize),
    "attention.layer_norm_rms_epsilon": typed.f32(config.rms_norm_eps),
    "rope.dimension_count": typed.u32(headSize),
    "rope.freq_base": typed.f32(ropeBase),
  };
  return {
    vocabularySize: config.vocab_size,
    metadata: {
      "general.architecture": typed.text(name),
      ...Object.fromEntries(
        Object.entries(settings).map(([key, value]) => [`${name}.${key}`, value]),
      ),
    },
    arrange(tensors) {
      const arranged = tensors
        .filter((tensor) => !tensor.name.endsWith(".inv_freq"))
        // Without an output layer, llama.cpp uses the embeddings, which is what tying means.
        .filter((tensor) => !(config.tie_word_embeddings && tensor.name === "lm_head.weight"))
        .map(renamed)
        .map((tensor) =>
          ROTATES_NEIGHBOURS.includes(name) && /attn_[qk]\./.test(tensor.name)
            ? withPairedRows(tensor, headSize)
            : tensor,
        );
      return rope && stretched ? [...arranged, llama3Factors(rope, ropeBase, headSize)] : arranged;
    },
  };
}

function hasUsualPositionlessLayers(config: z.infer<typeof Config>): boolean {
  const { no_rope_layers: rotates, no_rope_layer_interval: every } = config;
  if (!rotates) return every === POSITIONLESS_EVERY;
  return rotates.every((does, at) => Boolean(does) === (at + 1) % POSITIONLESS_EVERY > 0);
}

function architectureName(folder: string): string {
  const Named = z.object({ architectures: z.array(z.string()).min(1) });
  const [given = ""] = readModelFile(folder, "config.json", Named).architectures;
  const name = ARCHITECTURES[given];
  if (name) return name;
  throw cannotConvert(
    `it is a ${given}, and Assay converts only Llama, Qwen2, Qwen3 and SmolLM3 models`,
  );
}

function renamed(tensor: Tensor): Tensor {
  const [, layer, part = "", kind] =
    /^(?:model\.)?(?:layers\.(\d+)\.)?(.+)\.(weight|bias)$/.exec(tensor.name) ?? [];
  const name = TENSOR_NAMES[part];
  if (!name) throw cannotConvert(`it has a tensor that Assay does not know, ${tensor.name}`);
  return { ...tensor, name: `${layer ? `blk.${layer}.` : ""}${name}.${kind}` };
}

/**
 * To encode a position, Transformers rotates row i of a head with row i of its second half.
 * llama.cpp's Llama and SmolLM3 rotate neighbouring rows, so the two halves are interleaved.
 */
function withPairedRows(tensor: Tensor, headSize: number): Tensor {
  const [, rowLength = 1] = tensor.shape;
  return {
    ...tensor,
    async *read() {
      const paired = new Float32Array(weightCount(tensor));
      let row = 0;
      for await (const rows of tensor.read()) {
        for (let at = 0; at < rows.length; at += rowLength, row++) {
          const inHead = row % headSize;
          const place = inHead < headSize / 2 ? 2 * inHead : 2 * inHead - headSize + 1;
          paired.set(rows.subarray(at, at + rowLength), (row - inHead + place) * rowLength);
        }
      }
      yield paired;
    },
  };
}

/** Llama 3 slows its slowest rotations by `factor`, keeps its fastest, and blends in between. */
function llama3Factors(rope: z.infer<typeof Rope>, base: number, headSize: number): Tensor {
  const { factor, low_freq_factor: low, high_freq_factor: high } = rope;
  const factors = Float32Array.from({ length: headSize / 2 }, (_, pair) => {
    const wavelength = 2 * Math.PI * base ** ((2 * pair) / headSize);
    const turns = rope.original_max_position_embeddings / wavelength;
    const kept = Math.min(1, Math.max(0, (turns - low) / (high - low)));
    return 1 / ((1 - kept) / factor + kept);
  });
  return { name: "rope_freqs.weight", shape: [factors.length], read: () => [factors] };
}
