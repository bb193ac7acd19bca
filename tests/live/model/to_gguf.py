"""Converts SmolLM2 (Llama architecture, bf16 safetensors) to Q8_0 GGUF, without PyTorch.

Usage: to_gguf.py MODEL_DIR OUT.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

source = Path(sys.argv[1])
config, tokenizer, chat = (
    json.loads((source / f"{name}.json").read_text())
    for name in ("config", "tokenizer", "tokenizer_config")
)
heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]

writer = gguf.GGUFWriter(sys.argv[2], "llama")
writer.add_name(source.name)
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(kv_heads)
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_dimension_count(config["hidden_size"] // heads)
writer.add_vocab_size(config["vocab_size"])
writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
writer.add_quantization_version(gguf.GGML_QUANT_VERSION)

ids = tokenizer["model"]["vocab"]
special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
kinds = gguf.TokenType
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(sorted(ids, key=ids.get))
writer.add_token_types([kinds.CONTROL if i in special else kinds.NORMAL for i in range(len(ids))])
writer.add_token_merges(
    [m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]]
)
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)
writer.add_chat_template(chat["chat_template"])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
raw = np.memmap(source / "model.safetensors", np.uint8, "r")
data_start = 8 + int(raw[:8].view("<u8")[0])
header = json.loads(bytes(raw[8:data_start]))
header.pop("__metadata__", None)
for name, tensor in header.items():
    assert tensor["dtype"] == "BF16"
    start, end = (data_start + offset for offset in tensor["data_offsets"])
    bits = np.asarray(raw[start:end]).view("<u2").astype("<u4") << 16
    values = bits.view("<f4").reshape(tensor["shape"])
    if count := {"q_proj": heads, "k_proj": kv_heads}.get(name.split(".")[-2]):
        # From Hugging Face's rotary layout to ggml's.
        values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    target, q8 = names.get_name(name, try_suffixes=(".weight",)), gguf.GGMLQuantizationType.Q8_0
    if values.ndim == 1:
        writer.add_tensor(target, values)
    else:
        writer.add_tensor(target, gguf.quantize(values, q8), raw_dtype=q8)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
