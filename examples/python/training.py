"""Operator statistics that stay on for a whole training job, at about 1% of its time."""

import torch

import recfn

model = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 10))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
data = torch.utils.data.TensorDataset(torch.randn(8192, 256), torch.randint(10, (8192,)))

statistics = recfn.Statistics(torch_ops=True, overhead_budget=0.01)

for epoch in range(3):
    for batch, labels in torch.utils.data.DataLoader(data, batch_size=64):
        with recfn.record_function("forward"):
            loss = torch.nn.functional.cross_entropy(model(batch), labels)
        with recfn.record_function("backward"):
            optimizer.zero_grad()
            loss.backward()
        optimizer.step()
    print(f"epoch {epoch}")
    print(statistics.reset().table(row_limit=12))

# A closer look at one step, while the statistics go on.
with recfn.profile(torch_ops=True) as prof:
    model(batch).sum().backward()
print(prof.key_averages(group_by_inputs=True).table(sort_by="self", row_limit=3))
prof.save("step.html")
