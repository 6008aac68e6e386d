// Reads an opcode such as "cvt.rzi.s32.f32" into an instruction's fields and handler.
#include "thread.hpp"

#include <cfenv>
#include <cstdio>

namespace ptx {
namespace {

void apply_modifier(Instruction &instruction, const std::string &word) {
  static const auto &relations =
      *new std::map<std::string, int>{{"eq", equal},      {"ne", less | greater},
                                      {"lt", less},       {"le", less | equal},
                                      {"gt", greater},    {"ge", greater | equal},
                                      {"lo", less},       {"ls", less | equal},
                                      {"hi", greater},    {"hs", greater | equal},
                                      {"nan", unordered}, {"num", less | equal | greater}};
  static const auto &roundings = *new std::map<std::string, int>{
      {"rn", FE_TONEAREST}, {"rz", FE_TOWARDZERO}, {"rm", FE_DOWNWARD}, {"rp", FE_UPWARD}};
  static const auto &flags = *new std::map<std::string, bool Instruction::*>{
      {"shared", &Instruction::shared}, {"shared::cta", &Instruction::shared},
      {"ftz", &Instruction::flush},     {"sat", &Instruction::saturate},
      {"cc", &Instruction::carry_out},  {"clamp", &Instruction::clamp},
      {"NaN", &Instruction::keep_nan},  {"relu", &Instruction::relu}};
  std::string stem = word.substr(0, 2), suffix = word.substr(stem.size());
  if (relations.count(word)) instruction.relation = relations.at(word);
  if (relations.count(stem) && suffix == "u") instruction.relation = relations.at(stem) | unordered;
  if (roundings.count(stem) && (suffix.empty() || suffix == "i")) {
    instruction.rounding = roundings.at(stem);
    instruction.integral = suffix == "i";
  }
  if (flags.count(word)) instruction.*flags.at(word) = true;
  if (word == "and") instruction.combine = '&';
  if (word == "or") instruction.combine = '|';
  if (word == "xor") instruction.combine = '^';
}

// Modifiers that change a result in a way that is not modelled.
bool is_unmodelled(const std::string &word) {
  for (const char *name :
       {"pack",    "satfinite",       "rna",  "xorsign", "b128", "tf32", "u16x2", "s16x2", "f32x2",
        "e4m3x2",  "e5m2x2",          "f4e",  "b4e",     "rc8",  "ecl",  "ecr",   "rc16",  "arrive",
        "cluster", "shared::cluster", "async"})
    if (word == name) return true;
  return false;
}

Operation find_operation(const Table &table, const std::vector<std::string> &words) {
  auto best = table.find(words[0]);
  for (size_t i = 1; i < words.size(); i++) {
    auto entry = table.find(words[0] + "." + words[i]);
    if (entry != table.end()) return entry->second;
  }
  return best == table.end() ? Operation{} : best->second;
}

// Lanes take volatile accesses in step, which older warp-synchronous kernels rely on.
void defer_until_converged(Instruction &instruction) {
  instruction.deferred = instruction.run;
  instruction.run = [](Thread &thread, const Instruction &) { thread.state = State::converging; };
  instruction.finish = [](Thread &thread, const Instruction &access, const Meeting &) {
    access.deferred(thread, access);
  };
}

} // namespace

Type parse_type(const std::string &name) {
  static const auto &types = *[] {
    auto *all = new std::map<std::string, Type>{{"pred", {Kind::predicate, 1}},
                                                {"bf16", {Kind::brain, 16}},
                                                {"f16x2", {Kind::real, 16, true}},
                                                {"bf16x2", {Kind::brain, 16, true}}};
    for (uint8_t bits : {8, 16, 32, 64}) {
      (*all)["b" + std::to_string(bits)] = {Kind::bits, bits};
      (*all)["u" + std::to_string(bits)] = {Kind::natural, bits};
      (*all)["s" + std::to_string(bits)] = {Kind::integer, bits};
      (*all)["f" + std::to_string(bits)] = {Kind::real, bits};
    }
    return all;
  }();
  auto entry = types.find(name);
  return entry == types.end() ? Type{} : entry->second;
}

void unsupported(Thread &thread, const Instruction &instruction) {
  std::fprintf(stderr, "stand-in CUDA: cannot run the PTX instruction %s\n",
               instruction.text.c_str());
  thread.fail(Fault::instruction);
}

void decode(Instruction &instruction) {
  std::vector<std::string> words(1);
  for (char letter : instruction.text) {
    if (letter == '.')
      words.emplace_back();
    else
      words.back() += letter;
  }
  instruction.rounding = FE_TONEAREST;
  bool modelled = true;
  for (size_t i = 1; i < words.size(); i++) {
    Type type = parse_type(words[i]);
    if (instruction.type.kind == Kind::none) instruction.type = type;
    if (type.kind != Kind::none) instruction.source = type;
    apply_modifier(instruction, words[i]);
    modelled = modelled && !is_unmodelled(words[i]);
  }
  bool is_float = instruction.type.is_float() || instruction.source.is_float();
  Operation operation;
  for (const Table *table : {is_float ? &float_operations() : &integer_operations(),
                             &memory_operations(), &control_operations(), &texture_operations()})
    if (!operation.run) operation = find_operation(*table, words);
  instruction.run = modelled && operation.run ? operation.run : unsupported;
  instruction.finish = operation.finish;
  if (words.size() > 1 && words[1] == "volatile") defer_until_converged(instruction);
}

} // namespace ptx
