#include "stack_actor.h"

#include <algorithm>

namespace {

template <typename Container>
std::int64_t Count(const Container &container) {
  return static_cast<std::int64_t>(container.size());
}

// Appends a tensor, or tensors(p): a partial's own tensors first, and then those of each nested partial.
void AppendTensors(const Value &value, std::vector<Id> &tensors) {
  if (const Id *tensor = std::get_if<Id>(&value)) return tensors.push_back(*tensor);
  const auto &arguments = std::get<std::shared_ptr<Partial>>(value)->arguments;
  for (const Value &argument : arguments)
    if (std::holds_alternative<Id>(argument)) AppendTensors(argument, tensors);
  for (const Value &argument : arguments)
    if (!std::holds_alternative<Id>(argument)) AppendTensors(argument, tensors);
}

template <typename Kind>
const Kind &Carried(const std::map<Slot, Value> &slots, const Arrow &arrow) {
  auto found = slots.find(arrow.from_slot);
  if (found == slots.end() || !std::holds_alternative<Kind>(found->second))
    throw StepFailure("an arrow starts at a slot that was never filled");  // STK-12
  return std::get<Kind>(found->second);
}

}  // namespace

StackActor::StackActor(Config config, Surroundings &surroundings)
    : config_(std::move(config)), surroundings_(surroundings) {
  const auto &slots = config_.slots;
  const std::int64_t functions = std::count(slots.begin(), slots.end(), SlotType::kFunction);
  const std::int64_t constants = Count(config_.weights) + Count(config_.local_tensors);
  data_ = {Count(slots) - functions - config_.stacked_data, config_.stacked_data - constants};  // STK-2
  partials_ = {functions - config_.stacked_partials, config_.stacked_partials};

  // STK-3 and ACT-Q1
  if (data_.stacked < 0 || data_.direct < 0 || partials_.direct < 0) throw InitError("a count is negative");
  if (std::count(slots.begin(), slots.end(), SlotType::kUntyped)) throw InitError("a slot has no type");
  for (const Arrow &arrow : config_.data_arrows)
    if (arrow.from_slot >= Count(slots)) throw InitError("a data arrow starts at no slot");

  for (std::size_t group = 0; group < config_.control_groups.size(); ++group)
    for (Id sender : config_.control_groups[group]) group_of_sender_[sender] = group;
}

void StackActor::OnData(Slot slot, std::optional<Id> tensor, Id step) {
  if (!tensor) throw StepFailure("a null tensor");  // STK-4
  Store(steps_[step].data, data_, slot, *tensor);
  FireIfReady(step);
}

void StackActor::OnPartial(Slot slot, const Partial &partial, Id step) {
  Store(steps_[step].partials, partials_, slot, std::make_shared<Partial>(partial));  // STK-5
  FireIfReady(step);
}

void StackActor::OnControl(Id sender, Id step) {  // STK-6
  if (auto group = group_of_sender_.find(sender); group != group_of_sender_.end())
    ++steps_[step].group_counters[group->second];
  else if (config_.direct_controls == 0)
    throw StepFailure("no direct control is expected");  // ACT-Q4
  else
    ++steps_[step].direct_controls;
  FireIfReady(step);
}

void StackActor::OnBranch(Id branch, Id step) {
  steps_[step].branches.push_back(branch);
  FireIfReady(step);
}

void StackActor::Store(Inputs &inputs, Expected expected, Slot slot, Value value) const {  // STK-4
  if (slot < config_.stacked_data + config_.stacked_partials) return inputs.stacks[slot].push_back(value);
  if (expected.direct == 0) throw StepFailure("no direct input of this kind is expected");  // ACT-Q4
  for (const auto &earlier : inputs.direct)
    if (earlier.first == slot) throw StepFailure("two direct inputs for one slot");  // ACT-Q3
  inputs.direct.emplace_back(slot, value);
}

bool StackActor::Ready(const Held &held) const {  // STK-9. The order of the tests matters only to diagnostics.
  const std::size_t depth = config_.branch_ids ? held.branches.size() : 1;  // STK-8
  auto complete = [&](const Inputs &inputs, Expected expected) {
    if (Count(inputs.direct) != expected.direct) return false;
    if (expected.stacked == 0) return true;
    if (Count(inputs.stacks) != expected.stacked || depth == 0) return false;
    for (const auto &[slot, stack] : inputs.stacks)
      if (stack.size() != depth) return false;
    return true;
  };
  for (const auto &[group, counter] : held.group_counters)
    if (counter != depth) return false;
  return held.group_counters.size() == config_.control_groups.size() &&
         held.direct_controls == config_.direct_controls && complete(held.data, data_) &&
         complete(held.partials, partials_);
}

std::map<Slot, Value> StackActor::Fetch(const Held &held) const {  // STK-12
  std::map<Slot, Value> slots;
  for (const Inputs *inputs : {&held.data, &held.partials}) {
    for (const auto &[slot, stack] : inputs->stacks)
      if (!stack.empty()) slots[slot] = stack.back();
    for (const auto &[slot, value] : inputs->direct) {
      if (slot >= Count(config_.slots)) throw StepFailure("a direct input for a slot that does not exist");
      slots[slot] = value;
    }
  }
  for (const auto &[slot, tensor] : config_.local_tensors) slots[slot] = tensor;
  for (Slot slot : config_.weights) {
    std::optional<Id> tensor = surroundings_.Weight(slot);
    if (!tensor) throw StepFailure("a weight is missing from the store");
    slots[slot] = *tensor;
  }
  return slots;
}

void StackActor::FireIfReady(Id step) {  // STK-11: fetch, retain, free, erase, send.
  Held &held = steps_[step];
  if (!Ready(held)) return;
  const std::map<Slot, Value> slots = Fetch(held);
  if (!held.branches.empty()) outgoing_branch_ = held.branches.back();

  std::vector<Id> retained;
  for (const Arrow &arrow : config_.data_arrows) retained.push_back(Carried<Id>(slots, arrow));
  for (const Arrow &arrow : config_.partial_arrows)
    AppendTensors(Carried<std::shared_ptr<Partial>>(slots, arrow), retained);
  for (Id tensor : retained) surroundings_.Retain(tensor);

  std::vector<Id> freed;  // STK-13
  for (const Inputs *inputs : {&held.data, &held.partials})
    for (const auto &[slot, value] : inputs->direct) AppendTensors(value, freed);
  for (const Inputs *inputs : {&held.data, &held.partials})
    for (const auto &[slot, stack] : inputs->stacks)
      if (!stack.empty()) AppendTensors(stack.back(), freed);
  if (!freed.empty()) surroundings_.Free(freed);

  for (Inputs *inputs : {&held.data, &held.partials}) {  // STK-14
    inputs->direct.clear();
    for (auto &[slot, stack] : inputs->stacks)
      if (!stack.empty()) stack.pop_back();
  }
  held.direct_controls = 0;
  for (auto group = held.group_counters.begin(); group != held.group_counters.end();)
    group = --group->second == 0 ? held.group_counters.erase(group) : std::next(group);
  if (!held.branches.empty()) held.branches.pop_back();

  for (Id to : config_.branch_arrows) surroundings_.SendBranch(to, outgoing_branch_, step);  // STK-15
  for (const Arrow &arrow : config_.data_arrows) surroundings_.SendData(arrow, Carried<Id>(slots, arrow), step);
  for (Id to : config_.control_arrows) surroundings_.SendControl(to, step);
  for (const Arrow &arrow : config_.partial_arrows)
    surroundings_.SendPartial(arrow, *Carried<std::shared_ptr<Partial>>(slots, arrow), step);
}
