"""WebAssembly components as toolsets."""
