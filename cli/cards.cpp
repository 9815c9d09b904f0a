#include "cards.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <optional>

#include "anygemm/context.hpp"
#include "core/settings.hpp"
#include "core/storage.hpp"
#include "core/text.hpp"
#include "engine/engine.hpp"

namespace anygemm::cli {
namespace {

DeviceInfo find_card(const std::string& name) {
  if (const std::optional<DeviceInfo> card = plan::known_card(trimmed(name))) return *card;
  throw Failure(Exit::usage, fmt::format("--card: '{}' is not one of {}", name, fmt::join(plan::known_cards(), ", ")));
}

}  // namespace

Cards::Cards(const Options& options, const std::string& name, int count) {
  const Settings settings = resolve_settings(options);
  offload = settings.offload;
  policy = {.route = settings.route, .int8 = settings.int8};

  const Context host({.devices = "cpu", .memory = settings.memory});
  cpu = {{}, plan::rates_of(host.device()), host.engine().budget()};

  DeviceInfo card = find_card(name);
  const Index budget = settings.memory.value_or(card.memory_bytes / 4);
  for (card.index = 0; card.index < count; ++card.index) {
    devices.push_back(card);
    gpus.push_back({plan::worker_of(card), plan::rates_of(card), budget});
  }
}

Product product_of(const ExplainRequest& request) {
  const Extent size{request.shape.m, request.shape.n, request.shape.k, request.batch};
  check_size(size);
  const auto operand = [&](std::uintptr_t position, Type type, Index rows, Index cols, char transposition) {
    void* address = reinterpret_cast<void*>(position << 56);  // NOLINT(performance-no-int-to-ptr)
    return dense_operand({.type = type, .rows = rows, .cols = cols, .batch = size.batch}, transposition, address);
  };
  return make_product(1, operand(1, request.type, size.m, size.k, request.transpositions.a),
                      operand(2, request.type, size.k, size.n, request.transpositions.b), request.beta,
                      operand(3, output_of(request.type), size.m, size.n, 'N'));
}

}  // namespace anygemm::cli
