// A stack actor, after docs/rules/stack.md. It knows nothing of JSON or of anfcheck: it stands for your runtime.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <variant>
#include <vector>

using Id = std::int64_t;  // Of a tensor, an actor, a function, a branch or a step.
using Slot = std::int64_t;

struct Partial;
using Value = std::variant<Id, std::shared_ptr<Partial>>;  // A tensor or a partial.
struct Partial {
  Id function;
  std::vector<Value> arguments;
};

enum class SlotType { kTensor, kFunction, kUntyped };

struct Arrow {
  Slot from_slot;
  Id to;
  Slot to_slot;
};

struct Config {
  std::vector<SlotType> slots;
  Slot stacked_data = 0;  // Includes the weights and the local tensors.
  Slot stacked_partials = 0;
  std::vector<Slot> weights;
  std::map<Slot, Id> local_tensors;
  std::int64_t direct_controls = 0;
  std::vector<std::vector<Id>> control_groups;
  bool branch_ids = true;
  std::vector<Id> branch_arrows, control_arrows;
  std::vector<Arrow> data_arrows, partial_arrows;
};

struct InitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};
struct StepFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// All that surrounds an actor: the tensor store, the memory manager and the receivers.
class Surroundings {
 public:
  virtual ~Surroundings() = default;
  virtual std::optional<Id> Weight(Slot slot) = 0;
  virtual void Retain(Id tensor) = 0;
  virtual void Free(const std::vector<Id> &tensors) = 0;
  virtual void SendBranch(Id to, Id branch, Id step) = 0;
  virtual void SendData(const Arrow &arrow, Id tensor, Id step) = 0;
  virtual void SendControl(Id to, Id step) = 0;
  virtual void SendPartial(const Arrow &arrow, const Partial &partial, Id step) = 0;
};

class StackActor {
 public:
  StackActor(Config config, Surroundings &surroundings);  // Throws InitError.

  // Each of these fires at most once (STK-7), and may throw StepFailure.
  void OnData(Slot slot, std::optional<Id> tensor, Id step);
  void OnPartial(Slot slot, const Partial &partial, Id step);
  void OnControl(Id sender, Id step);
  void OnBranch(Id branch, Id step);

 private:
  // The data, or the partials, that one step holds.
  struct Inputs {
    std::vector<std::pair<Slot, Value>> direct;  // In arrival order.
    std::map<Slot, std::vector<Value>> stacks;   // A slot stays known when it is empty again (STK-9).
  };
  struct Held {
    Inputs data, partials;
    std::int64_t direct_controls = 0;
    std::map<std::size_t, std::size_t> group_counters;  // A group is known only while it is above 0.
    std::vector<Id> branches;
  };
  struct Expected {
    std::int64_t direct, stacked;
  };

  void Store(Inputs &inputs, Expected expected, Slot slot, Value value) const;
  bool Ready(const Held &held) const;
  std::map<Slot, Value> Fetch(const Held &held) const;
  void FireIfReady(Id step);

  Config config_;
  Surroundings &surroundings_;
  Expected data_, partials_;
  std::map<Id, std::size_t> group_of_sender_;
  std::map<Id, Held> steps_;  // STK-16
  Id outgoing_branch_ = 0;
};
