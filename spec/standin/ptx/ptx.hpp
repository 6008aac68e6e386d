// Runs PTX on the CPU, one thread at a time, checking every memory access.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace ptx {

struct Thread;
struct Instruction;
struct Function;

// Where each state space lies among generic addresses. Local and parameter addresses are always
// generic; a shared address is 32 bits, counted from its window.
constexpr uint64_t shared_window = 0xA1ULL << 56;
constexpr uint64_t local_window = 0xA2ULL << 56;
constexpr uint64_t parameter_window = 0xA3ULL << 56;
constexpr uint64_t function_window = 0xA4ULL << 56;
constexpr uint64_t dynamic_shared_start = 1 << 24;

enum class Kind : uint8_t { none, bits, natural, integer, real, brain, predicate };

struct Type {
  Kind kind = Kind::none;
  uint8_t bits = 64;
  bool pair = false; // two values of `bits` in one register

  bool is_float() const { return kind == Kind::real || kind == Kind::brain; }
};

// Its value is a register plus a constant. That covers immediates, addresses with an offset, and
// negated predicates, of which only the lowest bit counts.
struct Operand {
  uint32_t slot = 0;
  uint64_t constant = 0;
};

enum Slot : uint32_t { zero_slot, frame_slot, sink_slot, first_free_slot };

enum Relation : uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

// The threads that meet at a warp instruction or a barrier.
struct Meeting {
  uint32_t lanes = 0;
  std::array<uint64_t, 32> offers{};
  unsigned threads = 0, votes = 0;
};

using Handler = void (*)(Thread &, const Instruction &);
using Finisher = void (*)(Thread &, const Instruction &, const Meeting &);

struct Instruction {
  Handler run = nullptr;
  Operand guard{zero_slot, 1};
  Type type, source; // `source` is the second type that cvt and set name, else `type`
  uint8_t width = 1; // elements of a vector access, or of a packed or unpacked mov
  uint8_t relation = 0;
  char combine = 0; // '&', '|' or '^'
  bool shared = false, flush = false, saturate = false, integral = false, carry_out = false;
  bool clamp = false, keep_nan = false, relu = false, unpack = false;
  int rounding = 0;
  std::array<Operand, 9> operands{}; // vectors are flattened
  Operand second{sink_slot, 0};      // the p of `d|p`
  Finisher finish = nullptr;
  Handler deferred = nullptr;    // a volatile access, which waits for its warp first
  std::vector<Operand> list;     // a call's arguments
  std::vector<uint32_t> targets; // where a branch goes
  std::string text;
};

struct Region {
  size_t offset = 0, size = 0;
};

struct Function {
  std::string name;
  bool kernel = false, defined = false;
  std::vector<Region> parameters; // in the frame, or for a kernel in the parameter window
  Region result;
  size_t parameter_bytes = 0, frame_bytes = 0, slots = first_free_slot;
  unsigned max_threads = 1024;
  std::vector<Instruction> code;
  std::set<size_t> callees;
  std::map<uint64_t, size_t> shared_variables; // address to size
};

// Memory that kernels may touch: `size` bytes at device `address`, held at `host`.
struct Range {
  uint64_t address = 0;
  size_t size = 0;
  unsigned char *host = nullptr;

  bool holds(uint64_t start, size_t bytes) const {
    return start - address <= size && bytes <= size - (start - address);
  }
};

// What a texture or a surface object points to, in device memory.
struct Picture {
  enum Edge { wrap, clamp, mirror, border };
  uint64_t texels = 0; // dense, and row by row
  std::array<int, 3> size{};
  int channels = 0;
  Type type;
  std::array<Edge, 3> edges{};
  bool is_surface = false, linear = false, normalized = false, as_integer = false;
};

struct Module {
  std::deque<Function> functions;
  std::map<std::string, Range> variables;
  size_t shared_bytes = 0; // of all kernels together: each variable has its own address

  size_t static_shared_bytes(const Function &kernel) const;
};

// Aborts, with a message, on text that it cannot parse. `allocate` gives zeroed device memory.
void parse(const std::string &text, Module &module, const std::function<Range(size_t)> &allocate);

enum class Fault { none, address, alignment, trap, assertion, instruction, abandoned };

struct Launch {
  const Module *module = nullptr;
  const Function *kernel = nullptr;
  std::array<unsigned, 3> grid{}, block{};
  size_t dynamic_shared_bytes = 0;
  std::vector<unsigned char> parameters;
  std::function<Range(uint64_t)> find; // the memory around an address, or an empty range
  const std::atomic<bool> *abandon = nullptr;
  std::string printed;
};

Fault run(Launch &launch);

} // namespace ptx
