// A product as one device sees it: its sizes, and how each operand gets there.
#pragma once

#include "core/device.hpp"
#include "core/product.hpp"

namespace anygemm::plan {

enum class Source {
  in_place,
  pageable,  ///< Copied by the host through pinned buffers. For the CPU: memory of a GPU.
  direct,    ///< Copied by the device alone: pinned or managed memory, another GPU's, or its own if misaligned.
  host_callback,
  device_callback,
};

/// How an operand reaches the device's GEMM.
struct Feed {
  Source source = Source::in_place;
  bool packed = false;  ///< Rewritten on the device in a form that the vendor's GEMM takes. Never C.
  bool shared = false;  ///< One matrix serves the whole batch.
  bool row_major = false;
  bool serial = false;  ///< A host callback that only one thread at a time may call.
  bool conjugated = false;

  bool operator==(const Feed&) const = default;

  /// Whether its blocks pass through the workspace.
  [[nodiscard]] bool staged() const { return source != Source::in_place; }
  [[nodiscard]] bool generated() const { return source == Source::host_callback || source == Source::device_callback; }
};

struct Problem {
  Type input = Type::f64;
  Extent size;  ///< With k = 0, C is only scaled. The other sizes are at least 1.
  Feed a;
  Feed b;
  Feed c;
  bool reads_c = false;
  bool unaided = false;  ///< The plan must not count on copying threads, which may find no core.

  bool operator==(const Problem&) const = default;

  [[nodiscard]] bool stages() const { return a.staged() || b.staged() || c.staged(); }
  [[nodiscard]] bool host_reads() const {
    return a.source == Source::pageable || b.source == Source::pageable || (c.source == Source::pageable && reads_c);
  }
};

/// Where the stored operands lie. One that is generated or not read counts as pageable.
struct Places {
  Location a;
  Location b;
  Location c;

  [[nodiscard]] bool on_host() const { return a.on_host() && b.on_host() && c.on_host(); }
  [[nodiscard]] bool any_pageable() const {
    return a.memory == Memory::pageable || b.memory == Memory::pageable || c.memory == Memory::pageable;
  }
};

/// Who works on an operand: the CPU, or a GPU.
struct Worker {
  bool is_cpu = true;
  int owns = -1;  ///< The index of the GPU whose memory it uses in place; none for a second logical device on a card.
  /// On an MI300A, rocBLAS now and then got products wrong whose inputs the CPU had just written to managed memory. The
  /// cause is unknown, so on AMD only the CPU touches that memory.
  bool shuns_managed = false;

  /// Whether the host must take data at `place` through a pinned buffer for this GPU.
  [[nodiscard]] bool needs_host(Location place) const {
    return place.memory == Memory::pageable || (place.memory == Memory::managed && shuns_managed);
  }
};

Worker worker_of(const DeviceInfo& device, bool uses_own_memory = true);

Source source_of(const Matrix& x, Location place, const Worker& worker);

/// Throws `Error` if the CPU is given an operand that only a device can generate.
Problem classify(const Product& product, const Places& places, const Worker& worker);

}  // namespace anygemm::plan
