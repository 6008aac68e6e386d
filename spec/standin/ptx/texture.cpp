// Textures and surfaces of two and three dimensions. Blending follows the CUDA programming guide:
// its weights have 8 bits.
#include "thread.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ptx {
namespace {

bool has(const Instruction &instruction, const char *word) {
  return instruction.text.find(word) != std::string::npos;
}

const Picture *find_picture(Thread &thread, Operand handle, bool surface) {
  const auto *picture =
      reinterpret_cast<Picture *>(thread.reach(thread.get(handle), sizeof(Picture)));
  if (!picture || picture->is_surface == surface) return picture;
  thread.fail(Fault::address);
  return nullptr;
}

int texel_bytes(const Picture &picture) {
  return picture.channels * picture.type.bits / 8;
}

unsigned char *find_texel(Thread &thread, const Picture &picture, std::array<long, 3> at) {
  size_t index = (at[2] * picture.size[1] + at[1]) * picture.size[0] + at[0];
  return thread.reach(picture.texels + index * texel_bytes(picture), texel_bytes(picture));
}

// False for the border.
bool address(long &index, long size, Picture::Edge edge) {
  if (edge == Picture::border) return index >= 0 && index < size;
  long period = edge == Picture::mirror ? 2 * size : size;
  index =
      edge == Picture::clamp ? std::clamp(index, 0L, size - 1) : (index % period + period) % period;
  if (index >= size) index = period - 1 - index;
  return true;
}

double read_channel(const Picture &picture, const unsigned char *texel, int channel) {
  uint64_t bits = 0;
  std::memcpy(&bits, texel + channel * picture.type.bits / 8, picture.type.bits / 8);
  if (picture.type.is_float()) return to_double(bits, picture.type, false);
  auto value = double(int64_t(extend(bits, picture.type)));
  return picture.as_integer ? value : value / double(low_bits(picture.type.bits));
}

void sample(Thread &thread, const Instruction &instruction) {
  int dimensions = has(instruction, ".3d.") ? 3 : 2;
  const Picture *picture = find_picture(thread, instruction.operands[4], false);
  if (!picture) return;
  std::array<long, 3> first{};
  std::array<double, 3> weights{};
  for (int d = 0; d < dimensions; d++) {
    double at = to_double(thread.get(instruction.operands[5 + d]), {Kind::real, 32}, false);
    at = std::isnan(at) ? 0
                        : std::clamp(picture->normalized ? at * picture->size[d] : at, -1e15, 1e15);
    if (picture->linear) at = std::round((at - 0.5) * 256) / 256;
    first[d] = long(std::floor(at));
    weights[d] = picture->linear ? at - std::floor(at) : 0;
  }
  std::array<double, 4> sums{};
  for (int corner = 0; corner < 1 << dimensions; corner++) {
    std::array<long, 3> at = first;
    double weight = 1;
    for (int d = 0; d < dimensions; d++) {
      at[d] += corner >> d & 1;
      weight *= corner >> d & 1 ? weights[d] : 1 - weights[d];
      if (!address(at[d], picture->size[d], picture->edges[d])) weight = 0;
    }
    const unsigned char *texel = weight > 0 ? find_texel(thread, *picture, at) : nullptr;
    for (int channel = 0; texel && channel < picture->channels; channel++)
      sums[channel] += weight * read_channel(*picture, texel, channel);
  }
  bool integers = picture->as_integer && !picture->type.is_float();
  for (int channel = 0; channel < 4; channel++)
    thread.set(instruction.operands[channel], integers
                                                  ? uint32_t(int64_t(sums[channel]))
                                                  : std::bit_cast<uint32_t>(float(sums[channel])));
}

// A store has the surface and its coordinates first, and a load has them after its results.
void move(Thread &thread, const Instruction &instruction) {
  bool stores = has(instruction, "sust"), deep = has(instruction, ".3d.");
  int count = has(instruction, ".v4.") ? 4 : has(instruction, ".v2.") ? 2 : 1;
  int bytes = instruction.type.bits / 8;
  const Operand *place = instruction.operands.data() + (stores ? 0 : count);
  const Operand *values = instruction.operands.data() + (!stores ? 0 : deep ? 5 : 3);
  const Picture *picture = find_picture(thread, place[0], true);
  if (!picture) return;
  std::array<long, 3> at{int32_t(thread.get(place[1])), int32_t(thread.get(place[2])),
                         deep ? int32_t(thread.get(place[3])) : 0};
  if (count * bytes != texel_bytes(*picture) || at[0] % texel_bytes(*picture) != 0)
    return thread.fail(Fault::alignment);
  at[0] /= texel_bytes(*picture);
  bool inside = true;
  for (int d = 0; d < 3; d++)
    inside &= address(at[d], picture->size[d],
                      has(instruction, ".clamp") ? Picture::clamp : Picture::border);
  if (!inside && has(instruction, ".trap")) return thread.fail(Fault::address);
  unsigned char *texel = inside ? find_texel(thread, *picture, at) : nullptr;
  for (long i = 0; i < count; i++) {
    uint64_t value = stores ? thread.get(values[i]) : 0;
    if (texel && stores) std::memcpy(texel + i * bytes, &value, bytes);
    if (texel && !stores) std::memcpy(&value, texel + i * bytes, bytes);
    if (!stores) thread.set(values[i], value);
  }
}

} // namespace

const Table &texture_operations() {
  static const Table &table =
      *new Table{{"tex.2d", {sample}}, {"tex.3d", {sample}}, {"sust.2d", {move}},
                 {"sust.3d", {move}},  {"suld.2d", {move}},  {"suld.3d", {move}}};
  return table;
}

} // namespace ptx
