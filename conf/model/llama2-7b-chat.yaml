# The paper's model. It is gated: accept its licence on huggingface.co, then run `hf auth login`.
name: meta-llama/Llama-2-7b-chat-hf
lora:
  rank: 16
