// One function for each family of calls.
#include "mpi/buffer_use.h"

#include "mpi/transfers.h"

namespace rollcall::mpi {
namespace {

// The roles of the arguments that describe one buffer.
struct BufferRoles {
    Arg buffer, count, type, counts = Arg::limit, offsets = Arg::limit, types = Arg::limit;
};
constexpr BufferRoles only_buffer{Arg::buffer, Arg::count, Arg::type};
constexpr BufferRoles sent_buffer{Arg::send_buffer, Arg::send_count,   Arg::send_type,
                                  Arg::send_counts, Arg::send_offsets, Arg::send_types};
constexpr BufferRoles received_buffer{Arg::receive_buffer, Arg::receive_count,   Arg::receive_type,
                                      Arg::receive_counts, Arg::receive_offsets, Arg::receive_types};

class BufferReader {
  public:
    BufferReader(Held& held, State& state, const AnyArguments& call, bool large, BufferUse& use)
        : held_(held), state_(state), abi_(state.abi), call_(call), row_(call.row), large_(large), use_(use) {}

    void read() {
        if (row_.has(Arg::partitions)) return;
        if (row_.has(Arg::target)) return read_transfer();
        if (row_.has(Arg::file)) return read_file_access();
        if (!row_.has(Trait::collective)) return read_message();
        const format::Scope* scope = state_.scope_of(held_, abi_.handle(call_.get(Arg::comm)));
        if (scope == nullptr || scope->members.second_group != 0) return;
        const int ranks = scope->members.size;
        const int self = scope->members.self;
        const bool reduces = row_.has(Arg::operation);
        reduces ? read_reduction(ranks, self) : read_exchange(ranks, call_.get<int>(Arg::root) == self);
    }

  private:
    [[nodiscard]] std::int64_t count(Arg role) const {
        return large_ ? call_.get<std::int64_t>(role) : call_.get<int>(role);
    }
    [[nodiscard]] std::int64_t entry(Arg array, int rank) const {
        if (call_.get(array) == 0) return 0;
        return large_ ? call_.get<const std::int64_t*>(array)[rank] : call_.get<const int*>(array)[rank];
    }
    [[nodiscard]] bool in_place(Arg buffer) const { return call_.get(buffer) == abi_.in_place; }

    void add(Footprint& to, Arg buffer, std::int64_t elements, Arg type) {
        if (in_place(buffer)) return;
        to.add(call_.get(buffer), state_.layouts.of(held_, elements, abi_.handle(call_.get(type))));
    }
    // `shares`: how many ranks' data the buffer holds.
    void add(Footprint& to, const BufferRoles& roles, int shares = 1) {
        std::int64_t elements = 0;
        if (roles.counts != Arg::limit && row_.has(roles.counts)) {
            add_spread(to, roles, shares);
        } else if (!__builtin_mul_overflow(count(roles.count), shares, &elements)) {
            add(to, roles.buffer, elements, roles.type);
        }
    }
    void add_spread(Footprint& to, const BufferRoles& roles, int ranks) {
        const Word types = call_.get(roles.types);
        if (in_place(roles.buffer) || call_.get(roles.offsets) == 0 || (row_.has(roles.types) && types == 0)) return;
        for (int rank = 0; rank < ranks; ++rank) {
            const std::int64_t elements = entry(roles.counts, rank);
            if (elements <= 0) continue;
            const Word type = types != 0 ? abi_.handle_at(types, rank) : abi_.handle(call_.get(roles.type));
            const Word unit = types != 0 ? 1 : state_.layouts.extent(held_, type);
            to.add(call_.get(roles.buffer) + entry(roles.offsets, rank) * unit,
                   state_.layouts.of(held_, elements, type));
        }
    }

    void read_message() {
        const bool sends = row_.has(Arg::destination) && call_.get<int>(Arg::destination) != abi_.proc_null;
        const bool receives =
            row_.has(Arg::source) ? call_.get<int>(Arg::source) != abi_.proc_null : row_.has(Arg::message);
        if (row_.has(Arg::buffer)) {
            if (sends || receives) add(receives ? use_.written : use_.read, only_buffer);
            return;
        }
        if (sends) add(use_.read, sent_buffer);
        if (receives) add(use_.written, received_buffer);
    }

    void read_file_access() {
        if (!row_.has(Arg::count)) return;
        add(row_.name.find("write") != std::string_view::npos ? use_.read : use_.written, only_buffer);
    }

    void read_transfer() {
        const format::Scope* window = state_.scope_of(held_, abi_.handle(call_.get(Arg::window)));
        use_.target = call_.get<int>(Arg::target);
        if (window == nullptr || use_.target < 0) return;
        use_.window = window->number;
        const bool sends = !row_.has(Arg::operation) || !is_no_op(abi_, call_.get(Arg::operation));
        if (row_.has(Arg::type)) {
            if (sends) add(use_.read, Arg::send_buffer, 1, Arg::type);
            if (row_.has(Arg::compare_buffer)) add(use_.read, Arg::compare_buffer, 1, Arg::type);
            return add(use_.written, Arg::receive_buffer, 1, Arg::type);
        }
        if (sends) add(use_.read, sent_buffer);
        add(use_.written, received_buffer);
    }

    void read_reduction(int ranks, int self) {
        const Call form = row_.blocking_form;
        std::int64_t result = count(Arg::count);
        std::int64_t input = result;
        if (form == Call::Reduce_scatter_block && __builtin_mul_overflow(result, ranks, &input)) return;
        if (form == Call::Reduce_scatter) {
            result = entry(Arg::receive_counts, self);
            for (int rank = 0; rank < ranks; ++rank) input += entry(Arg::receive_counts, rank);
        }
        add(use_.read, Arg::send_buffer, input, Arg::type);
        const bool has_result =
            row_.has(Arg::root) ? call_.get<int>(Arg::root) == self : form != Call::Exscan || self > 0;
        if (has_result) add(use_.written, Arg::receive_buffer, result, Arg::type);
    }

    void read_exchange(int ranks, bool is_root) {
        switch (row_.shape) {
            case Shape::uniform:
                return add(is_root ? use_.read : use_.written, only_buffer);
            case Shape::gather:
            case Shape::gatherv:
                add(use_.read, sent_buffer);
                if (is_root) add(use_.written, received_buffer, ranks);
                return;
            case Shape::scatter:
            case Shape::scatterv:
                if (is_root) add(use_.read, sent_buffer, ranks);
                return add(use_.written, received_buffer);
            case Shape::exchange:
            case Shape::exchangev: {
                const bool gathers = row_.blocking_form == Call::Allgather || row_.blocking_form == Call::Allgatherv;
                add(use_.read, sent_buffer, gathers ? 1 : ranks);
                return add(use_.written, received_buffer, ranks);
            }
            default:
                return;
        }
    }

    Held& held_;
    State& state_;
    const Abi& abi_;
    const AnyArguments& call_;
    const CallInfo& row_;
    bool large_;
    BufferUse& use_;
};

}  // namespace

void add_buffers(Held& held, State& state, const AnyArguments& call, bool large, BufferUse& use) {
    BufferReader(held, state, call, large, use).read();
}

}  // namespace rollcall::mpi
