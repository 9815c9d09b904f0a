// Moving one operand between the ranks that hold it and those that work on its tiles.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/station.hpp"
#include "mpi/carrier.hpp"
#include "plan/distribution.hpp"

namespace anygemm::mpi {

/// A rank's indices along one side, in groups: by the tile in which they lie, and by the kind of rank at the other end.
class Groups {
 public:
  Groups(Index tiles, int kinds) : kinds_(kinds), groups_(tiles * kinds) {}

  void add(Index tile, int kind, Index first, Index count);
  /// Appends the groups that have gaps to `lists`.
  void flatten(std::vector<Index>& lists);
  /// For flattened groups whose lists now lie at `lists`.
  [[nodiscard]] Picks at(Index tile, int kind, const Index* lists) const;

 private:
  struct Group {
    Index first = 0;
    Index count = 0;
    std::vector<Index> indices;  ///< Empty while there is no gap.
    Index offset = -1;           ///< Into the lists, if it has gaps.
  };

  int kinds_;
  std::vector<Group> groups_;
};

/// Packs and unpacks where the operand lies: on its GPU, or on the host.
class Exchange {
 public:
  /// `local` is this rank's part of operand `index`, as it is stored. The last operand is the result. On the host,
  /// `threads` share a large copy.
  Exchange(const plan::Teamwork& work, const plan::Distribution& plan, std::size_t index, const Matrix& local,
           engine::Station& site, int rank, int threads);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// Takes the buffers from its GPU, or else from `on_host`, which it advances. Throws `Error` if there is no room.
  /// `for_mpi` says that MPI will be given the GPU's.
  void claim(char*& on_host, bool for_mpi);

  /// The tile at a step's `position`, as it is stored.
  [[nodiscard]] Matrix tile(const plan::Triple<Index>& position, Index slot) const;

  /// Lists the messages that fill, or for the result empty, a tile. Nothing is left to wait for.
  void begin(const plan::Triple<Index>& position, Index slot, std::vector<Message>& messages, Mishap& mishap);
  /// Once they have arrived. The terms of a result are added in the order of their ranks.
  void end(Mishap& mishap);

 private:
  struct Arrival {
    Picked from;
    Picked to;
  };

  [[nodiscard]] Matrix slot_for(const plan::Triple<Index>& position, Index slot) const;
  /// An input's tile that is a block of this rank's own part.
  [[nodiscard]] std::optional<Matrix> tile_in_place(const plan::Triple<Index>& position) const;
  /// What this rank holds of the tile of `user`.
  [[nodiscard]] Picked held_for(int user, const plan::Triple<Index>& position) const;
  /// What `holder` holds of this rank's tile.
  [[nodiscard]] Picked used_from(int holder, const plan::Triple<Index>& position, Index slot) const;
  [[nodiscard]] bool are_partners(int holder, int user) const;
  void copy(const Picked& from, const Picked& to, bool adds) const;

  const plan::Teamwork& work_;
  const plan::Distribution& plan_;
  const plan::Spread& spread_;
  const plan::Passage& passage_;
  bool is_result_;
  Matrix local_;
  Device& device_;
  int rank_;
  bool on_gpu_;
  int threads_;
  std::unique_ptr<Queue> queue_;
  std::vector<Groups> held_;  ///< For rows and columns: places in `local_`, by the kind of brick.
  std::vector<Groups> used_;  ///< The same for places in a tile, by the kind of holder.
  std::vector<Index> lists_;
  const Index* lists_at_site_ = nullptr;
  char* buffers_ = nullptr;
  Allocation outside_pool_;
  std::vector<Arrival> arrivals_;
};

}  // namespace anygemm::mpi
