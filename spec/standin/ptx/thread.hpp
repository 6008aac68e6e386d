// One thread of a running kernel, and the tables of instructions that act on it.
#pragma once

#include "ptx.hpp"

#include <cstring>

namespace ptx {

struct Block {
  Launch *launch = nullptr;
  std::array<unsigned, 3> id{};
  std::vector<unsigned char> shared, dynamic_shared;
  std::array<Range, 8> recent{};
  unsigned oldest = 0;
  Fault fault = Fault::none;
};

enum class State {
  running,
  paused,     // has used its turn
  converging, // waits until nothing in its warp can run
  at_warp,    // waits for the lanes in `members`
  at_barrier,
  exited
};

struct Frame {
  const Function *function;
  const Instruction *call;
  size_t first_slot, first_byte;
};

inline uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~0ULL : (1ULL << count) - 1;
}

// Sign-extends or zero-extends the low bits, as the type says.
inline uint64_t extend(uint64_t value, Type type) {
  unsigned shift = 64 - type.bits;
  value <<= shift;
  return type.kind == Kind::integer ? uint64_t(int64_t(value) >> shift) : value >> shift;
}

struct Thread {
  uint64_t *registers = nullptr;
  const Instruction *next = nullptr, *code = nullptr;
  State state = State::exited;
  Block *block = nullptr;
  unsigned index = 0, branches_left = 0;
  std::array<unsigned, 3> id{};
  bool carry = false;
  uint64_t offer = 0;
  uint32_t members = 0;
  std::vector<Frame> frames;
  std::vector<uint64_t> register_stack;
  std::vector<unsigned char> local;

  uint64_t get(Operand operand) const { return registers[operand.slot] + operand.constant; }
  uint64_t get(Operand operand, Type type) const { return extend(get(operand), type); }
  bool test(Operand operand) const { return (get(operand) & 1) != 0; }
  void set(Operand operand, uint64_t value) const { registers[operand.slot] = value; }
  unsigned lane() const { return index % 32; }

  void fail(Fault fault) {
    block->fault = fault;
    state = State::exited;
  }

  // The bytes at a generic address, or nullptr after a fault.
  unsigned char *reach(uint64_t address, size_t bytes, size_t alignment = 1);

  void push(const Function &function, const Instruction *call);
  void resume_top_frame();
};

double to_double(uint64_t bits, Type type, bool flush);
uint64_t from_double(double value, Type type, bool flush); // in the current rounding mode

// Keys are an opcode, or an opcode and one or two modifiers: "add", "mul.wide", "shf.l".
struct Operation {
  Handler run = nullptr;
  Finisher finish = nullptr;
};
using Table = std::map<std::string, Operation>;
const Table &integer_operations();
const Table &float_operations();
const Table &memory_operations();
const Table &control_operations();
const Table &texture_operations();

// Reads the opcode in `text` into the other fields. An unknown one faults when it is run.
void decode(Instruction &instruction);
Type parse_type(const std::string &name);
Handler special_register(const std::string &name);
void unsupported(Thread &thread, const Instruction &instruction);

// Runs a function that the driver provides. False if it has none of that name.
bool call_system(Thread &thread, const std::string &name, const Instruction &call);

} // namespace ptx
